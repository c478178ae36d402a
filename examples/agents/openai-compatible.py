#!/usr/bin/env python3
"""A judge and a reviewer on any server that speaks OpenAI's chat completions.

    shipmoor review --agent "openai-compatible.py http://localhost:11434/v1" --model qwen3-coder

It needs nothing but Python. The key, if the server wants one, is read from OPENAI_API_KEY.
"""

from __future__ import annotations

import argparse
import ipaddress
import json
import os
import sys
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

Json = dict[str, Any]


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the key and the code to another host."""

    def redirect_request(self, *_: Any) -> None:
        return None


def is_local(url: str) -> bool:
    host = urllib.parse.urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def review_request(text: str) -> Json | None:
    """A review sends a chat request. The judge sends a prompt, which is not JSON."""
    try:
        request = json.loads(text)
    except ValueError:
        return None
    return request if isinstance(request, dict) and "messages" in request else None


def complete(base_url: str, request: Json) -> Json:
    """The server's response. Shipmoor reports the message of a failure, and retries by it."""
    url = base_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("OPENAI_API_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    proxies = urllib.request.ProxyHandler({} if is_local(url) else None)
    opener = urllib.request.build_opener(proxies, NoRedirects)
    try:
        with opener.open(urllib.request.Request(url, json.dumps(request).encode(), headers)) as answer:
            response: Json = json.load(answer)
        response["choices"][0]["message"].get("content")
    except urllib.error.HTTPError as error:
        wait = error.headers.get("Retry-After")
        advice = f" (retry after {wait} s)" if wait else ""
        body = " ".join(error.read().decode(errors="replace").split())
        sys.exit(f"error: HTTP {error.code}{advice}: {body}")
    except OSError as error:
        sys.exit(f"error: cannot reach {url}: {error}")
    except (ValueError, LookupError, TypeError, AttributeError):
        sys.exit(f"error: {url} did not answer with a chat completion")
    return response


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("base_url", help="such as http://localhost:8080/v1")
    parser.add_argument(
        "--set", type=json.loads, default={}, metavar="JSON", help="fields to add to requests"
    )
    options = parser.parse_args()

    text = sys.stdin.buffer.read().decode()
    review = review_request(text)
    request = review or {
        "messages": [{"role": "user", "content": text}],
        "response_format": {"type": "json_object"},
    }
    request["model"] = os.environ.get("SHIPMOOR_MODEL", "default")
    # Servers differ on this field's name and limit, and each has a default of its own.
    request.pop("max_tokens", None)
    if not request.get("tools"):
        request.pop("tools", None)
    request = {name: value for name, value in (request | options.set).items() if value is not None}

    response = complete(options.base_url, request)
    answer = json.dumps(response) if review else response["choices"][0]["message"].get("content") or ""
    sys.stdout.buffer.write(answer.encode(errors="replace"))


if __name__ == "__main__":
    main()
