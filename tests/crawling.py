import re
from urllib.parse import urldefrag, urljoin, urlsplit

from bs4 import BeautifulSoup


def body(response):
    return response.getvalue().decode(errors="replace")


def crawl(client, start):
    """Each page, picture and download that links lead to from `start`, and its response.

    Of addresses that differ only in their query's values, the first stands for all.
    """
    waiting, seen = [start], set()
    for url in waiting:
        parts = urlsplit(url)
        shape = (parts.path, re.sub(r"=[^&]*", "", parts.query))
        if shape in seen or parts.netloc or not parts.path.startswith(start):
            continue
        seen.add(shape)
        response = client.get(url)
        if "Location" in response:
            waiting.append(response["Location"])
        elif "text/html" in response["Content-Type"] and not response.streaming:
            page = BeautifulSoup(response.content, "html.parser")
            for name in ("href", "src", "hx-get"):
                found = page.find_all(attrs={name: True})
                waiting += [urldefrag(urljoin(url, each[name])).url for each in found]
        yield url, response
