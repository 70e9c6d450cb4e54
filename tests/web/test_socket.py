"""The manual's WebSocket example, in a browser."""

from tests.support.docs import code_blocks
from tests.web.site import Player


def test_the_example_plays_a_race(site, new_page):
    [example] = code_blocks("docs/protocol.md", "js")
    example = example.replace("ws://127.0.0.1:8080", site.server_url.replace("http", "ws"))
    ann = Player(site, "Ann")
    ask = {"options": {"distanceKm": 500}, "bots": ["BOT_LEVEL_BEGINNER"]}
    table_id = ann.call("TableService/CreateTable", **ask)["view"]["tableId"]
    page = new_page()
    page.goto(site.url)
    script = f"""([token, tableId]) => {{
      {example}
      return new Promise((closed) => (socket.onclose = ({{ wasClean }}) => closed(wasClean)));
    }}"""
    assert page.evaluate(script, [ann.token, table_id])
    assert ann.call("TableService/GetTable", tableId=table_id)["view"]["phase"] == "PHASE_FINISHED"
