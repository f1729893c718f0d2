"""Will mixed precision make this model's training faster, and if not, why?"""
