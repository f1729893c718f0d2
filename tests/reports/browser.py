"""One headless Chromium, driven through its DevTools pipe, so that clicks and drags are real ones."""

import fcntl
import itertools
import json
import os
import select
import subprocess


class Browser:
    def __init__(self, chromium, profile):
        theirs_in, self.commands = os.pipe()
        self.replies, theirs_out = os.pipe()
        # Chromium reads descriptor 3 and writes 4. Copies from 10 up cannot be overwritten on the way there.
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (theirs_in, theirs_out)]
        flags = "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"
        offline = "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"
        # So that a sandboxed frame is painted, and takes clicks, together with its page.
        one_process = "--disable-features=IsolateSandboxedIframes"
        command = [chromium, *flags, *offline, one_process, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}', "bash", *command],
            pass_fds=ends,
            stderr=subprocess.DEVNULL,
        )
        for end in (theirs_in, theirs_out, *ends):
            os.close(end)
        self.unread, self.events, self.numbers, self.session = b"", [], itertools.count(1), {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Log":
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        os.close(self.commands)  # Chromium then quits.
        self.process.wait(60)
        os.close(self.replies)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], 180)[0], "Chromium does not answer"
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has quit"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **parameters):
        number = next(self.numbers)
        message = {"id": number, "method": method, "params": parameters} | self.session
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != number:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path, width=1000, height=900):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self.receive()

    def __call__(self, script):
        """The value of some JavaScript, in which `all` lists a selector's elements."""
        expression = f"{{ const all = (selector) => [...document.querySelectorAll(selector)]; {script} }}"
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def complaints(self):
        """What the page has thrown or logged since it was opened."""
        kinds = "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"
        return [event for event in self.events if event["method"] in kinds]

    def place(self, selector, across=0.5):
        """A point of the first such element, once it is in view."""
        return self(f"""const node = all({json.dumps(selector)})[0];
            node.scrollIntoView({{ block: "center" }});
            const box = node.getBoundingClientRect();
            new Promise((done) => requestAnimationFrame(
              () => done({{ x: box.x + {across} * box.width, y: box.y + box.height / 2 }})))""")

    def point_at(self, place):
        self.send("Input.dispatchMouseEvent", type="mouseMoved", **place)

    def drag(self, start, end):
        for kind, place in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def click(self, place):
        self.drag(place, place)

    def paste_into(self, selector):
        self.click(self.place(selector))
        self.send("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])
        return self(f"all({json.dumps(selector)})[0].value")
