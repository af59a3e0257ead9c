"""A visitor without a browser, which speaks Streamlit's protocol: thirty browsers would measure themselves."""

import asyncio
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

POLL_SECONDS = 0.5


class Visitor:
    def __init__(self, url: str, query: str = "") -> None:
        self.address, self.query, self.page = urlsplit(url), query, ""
        self.buttons: dict[str, str] = {}
        self.html: list[str] = []
        self.polled: list[str] = []
        self.waits: list[float] = []  # of whole-page runs
        self.received = 0

    async def __aenter__(self) -> "Visitor":
        connection = HTTPConnection(self.address.netloc)
        await asyncio.to_thread(connection.request, "GET", f"/?{self.address.query}")
        cookies = (await asyncio.to_thread(connection.getresponse)).headers.get_all("set-cookie", [])
        connection.close()
        headers = {"Cookie": "; ".join(cookie.split(";")[0] for cookie in cookies)}
        stream = f"ws://{self.address.netloc}/_stcore/stream"
        self.socket = await websockets.connect(stream, additional_headers=headers, max_size=None, proxy=None)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.socket.close()

    async def run(self, page: str | None = None, press: str | None = None, fragment: str = "") -> float:
        """Open a page, press a button, or poll; returns the seconds until the page is complete."""
        request = BackMsg()
        state = request.rerun_script
        state.query_string, state.fragment_id, state.is_auto_rerun = self.query, fragment, bool(fragment)
        state.page_name, state.page_script_hash = page or "", self.page if page is None else ""
        if press:
            state.widget_states.widgets.add(id=self.buttons[press], trigger_value=True)
        began = time.perf_counter()
        await self.socket.send(request.SerializeToString())
        while not self._read(await self.socket.recv()):
            pass
        if not fragment:
            self.waits.append(time.perf_counter() - began)
        return time.perf_counter() - began

    def _read(self, data: bytes) -> bool:
        self.received += len(data)
        message = ForwardMsg.FromString(data)
        kind, element = message.WhichOneof("type"), message.delta.new_element
        if kind == "new_session" and not message.metadata.run.fragment_ids:
            self.buttons, self.html, self.polled = {}, [], []
        elif kind == "navigation":
            self.page = message.navigation.page_script_hash
        elif kind == "page_info_changed":
            self.query = message.page_info_changed.query_string
        elif kind == "auto_rerun":
            self.polled.append(message.auto_rerun.fragment_id)
        elif element.HasField("button"):
            self.buttons[element.button.label] = element.button.id
        elif element.HasField("html"):
            self.html.append(element.html.body)
        if element.HasField("exception") or "fs-notice fs-error" in element.html.body:
            raise RuntimeError(f"The page showed an error: {element}")
        return kind == "script_finished" and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN

    async def until(self, shown: str | None = None) -> None:
        """Poll as a browser does, until this button or text shows, or else until no job is left."""
        while not (
            shown in self.buttons or any(shown in body for body in self.html) if shown else not self.polled
        ):
            if not self.polled:
                raise RuntimeError(f"The page came to rest without {shown!r}: {self.html[1:]}")
            await asyncio.sleep(POLL_SECONDS)
            for fragment in list(self.polled):
                if fragment in self.polled:
                    await self.run(fragment=fragment)
