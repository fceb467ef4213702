"""Many scripted raters at once, over HTTP, against a real server."""

import asyncio
import json
import random
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tests.raters import page_settings


@dataclass
class Load:
    """What the raters have met so far."""

    # How long each call took, with its repeats.
    seconds: list = field(default_factory=list)
    failures: int = 0
    # The score of each text whose answer the server has acknowledged, with repeats.
    acknowledged: list = field(default_factory=list)


async def _request(url, path, body=None):
    """As plain as can be, since the raters share the machine with the server."""
    reader, writer = await asyncio.open_connection(url.hostname, url.port)
    content = b"" if body is None else json.dumps(body).encode()
    method = "POST" if content else "GET"
    head = f"{method} {path} HTTP/1.0\r\nHost: {url.netloc}\r\nContent-Length: {len(content)}"
    try:
        writer.write(head.encode() + b"\r\n\r\n" + content)
        head, _, reply = (await reader.read()).partition(b"\r\n\r\n")
    finally:
        writer.close()
    if head.split()[1:2] != [b"200"]:
        raise ConnectionError(head[:40])
    return reply.decode() if body is None else json.loads(reply)


async def _rater(url, load, number, answers, pause):
    rng = random.Random(number)
    # The text of each screen that the rater holds.
    queue = {}
    submissions = []

    async def until_answered(*request):
        while True:
            try:
                return await _request(url, *request)
            except (OSError, ValueError):
                load.failures += 1
                await asyncio.sleep(0.3)

    await asyncio.sleep(rng.random() * 3 * pause)
    settings = page_settings(await until_answered(url.path))
    for turn in range(answers + 1):
        start = time.perf_counter()
        body = {"token": settings["token"], "submissions": submissions, "have": list(queue), "leaving": turn == answers}
        reply = await until_answered(settings["syncUrl"], body)
        load.seconds.append(time.perf_counter() - start)
        for submission, receipt in zip(submissions, reply["receipts"], strict=True):
            assert not receipt["problem"]
            load.acknowledged.append((queue[submission["id"]], submission["answers"]["fluency"]["score"]))
        queue |= {screen["id"]: screen["texts"][0] for screen in reply["screens"]}
        queue = {key: queue[key] for key in reply["held"]}
        if not queue:
            break
        submissions = [{"id": next(iter(queue)), "answers": {"fluency": {"score": rng.randint(1, 5)}}}]
        await asyncio.sleep(max(start + pause - time.perf_counter(), 0))


def run_raters(link, raters, answers, pause, load=None):
    """Each sends an answer every `pause` seconds, and sends it again until it is acknowledged."""
    load = load or Load()

    async def everyone():
        await asyncio.gather(*(_rater(urlsplit(link), load, number, answers, pause) for number in range(raters)))

    asyncio.run(everyone())
    return load


def open_large_campaign(instance, folder, items, systems, address, **settings):
    """Each text names its system and its item's id. Returns the link."""
    (folder / "refs.txt").write_text("".join(f"the right words for item {at + 1}\n" for at in range(items)))
    for system in range(systems):
        lines = (f"some other words from s{system} {at + 1}\n" for at in range(items))
        (folder / f"s{system}.txt").write_text("".join(lines))
    (folder / "load.json").write_text(json.dumps(settings))
    instance.run("add", "benchmark", "large", "--refs", folder / "refs.txt", "--metrics", "length")
    instance.run("add", "outputs", "large", *folder.glob("s*.txt"))
    return instance.json("add", "campaign", "large", folder / "load.json", "--site", address)["link"]


def stored_ratings(instance, folder):
    """In the form of `Load.acknowledged`, each with its rater."""
    instance.run("answers", "large", "load", "--out", folder / "stored.jsonl")
    rows = [json.loads(line) for line in (folder / "stored.jsonl").read_text().splitlines()]
    return [((f"some other words from {row['system']} {row['id']}", row["score"]), row["rater"]) for row in rows]
