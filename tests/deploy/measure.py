"""Prints the figures behind the sidecar's resources: PYTHONPATH=tests python -m deploy.measure"""

import json
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from support.conversations import bad, conversation, ok
from support.provider import Provider
from support.proxy import Proxy

LIMITS = {"body_megabytes": 64, "held_megabytes": 80}
WIRE, PATH = "anthropic-messages", "/v1/messages"


def peak(proxy):
    status = Path(f"/proc/{proxy.process.pid}/status").read_text()
    kibibytes = int(re.search(r"VmHWM:\s*(\d+)", status)[1])
    return f"peak {kibibytes // 1024} MiB"


def steady(proxy):
    """Conversations of 25 turns and up to 100 kB, in which every fifth result fails."""
    for _ in range(200):
        steps = [ok("read", "word " * 1000, page=turn) if turn % 5 else bad(page=turn) for turn in range(25)]
        for end in range(1, 26):
            proxy.forward(WIRE, conversation(WIRE, steps[:end]))
        proxy.provider.requests.clear()


def large(proxy, megabytes, at_once):
    def send(_):
        steps = [*(ok("read", uuid.uuid4().hex * 2**11, page=page) for page in range(megabytes * 16)), bad()]
        try:
            return proxy.post(PATH, json.dumps(conversation(WIRE, steps)).encode()).status
        except ConnectionError:  # refused while the body was still being sent
            return 503

    with ThreadPoolExecutor(at_once) as pool:
        statuses = list(pool.map(send, range(3 * at_once)))
    proxy.provider.requests.clear()
    return f"{statuses.count(200)} of {len(statuses)} admitted"


if __name__ == "__main__":
    with Provider() as provider, Proxy(provider, limits=LIMITS) as proxy:
        process = psutil.Process(proxy.process.pid)
        print("idle:", peak(proxy))
        before = sum(process.cpu_times()[:2])
        steady(proxy)
        proxy.admin("/")
        print(f"5,000 requests: {peak(proxy)}, {(sum(process.cpu_times()[:2]) - before) / 5:.1f} ms of CPU each")
        for megabytes, at_once in (63, 1), (39, 2), (9, 16):
            print(f"{at_once} at once of {megabytes} MiB: {large(proxy, megabytes, at_once)}, {peak(proxy)}")
