"""What must run inside the user's own PyTorch. It takes orders from the program, and returns raw samples.

The program carries these files, and puts them on a script's path under another name, so imports here are
relative. They run on the Python 3.8 and PyTorch 2.1 that a user may have, and need nothing else.
"""
