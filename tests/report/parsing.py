"""Reading a report's HTML without a browser."""

import base64
import html
import json
import re

import numpy as np


def markup(page):
    return page[: page.index('<script type="application/json"')]


def texts(page, opening):
    """Of each element whose opening tag starts so, as in `pre class="call"`."""
    found = re.findall(rf"(?s)<{opening}[^>]*>(.*?)</{opening.split()[0]}>", markup(page))
    return [html.unescape(re.sub("<[^>]+>", "", inner)).strip() for inner in found]


def payload(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def unpack(packed):
    return np.frombuffer(base64.b64decode(packed["base64"]), packed["type"])
