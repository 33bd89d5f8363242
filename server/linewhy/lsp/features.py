"""The requests that the server answers. Each handler unpacks, calls and wraps."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from lsprotocol import types

from linewhy.lsp import hover, protocol
from linewhy.lsp.protocol import Target
from linewhy.lsp.server import Server

Handler = TypeVar("Handler", bound=Callable[..., Any])

_HANDLERS: dict[str, Callable[..., Any]] = {}
# A hover gives the interpreter up at every query. A busy thread would keep it for 5 ms each time.
_SWITCH_SECONDS = 0.0002


def serve(root: str | None) -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    server = Server(root)
    for method, handler in _HANDLERS.items():
        server.feature(method)(handler)
    server.start_io()


def _on(method: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _HANDLERS[method] = handler
        return handler

    return register


@_on(types.INITIALIZE)
def _initialize(ls: Server, params: types.InitializeParams) -> None:
    ls.options = ls.options.updated(params.initialization_options)
    if not params.workspace_folders and (uri := ls.workspace.root_uri):
        ls.workspace.add_folder(types.WorkspaceFolder(uri, "root"))


@_on(types.INITIALIZED)
def _initialized(ls: Server, _: object) -> None:
    ls.start_watching()


@_on(types.SHUTDOWN)
def _shutdown(ls: Server, _: object) -> None:
    ls.stop_watching()


@_on(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
def _configure(ls: Server, params: types.DidChangeConfigurationParams) -> None:
    ls.options = ls.options.updated(params.settings)
    ls.refresh()


@_on(types.TEXT_DOCUMENT_HOVER)
async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    formats = ls.supports("text_document.hover.content_format") or ()
    markdown, links = types.MarkupKind.Markdown in formats, ls.options.client_commands
    target = Target(params.text_document.uri, params.position.line)
    return await ls.at_once(target, lambda subject: hover.hover(subject, markdown, links))


@_on(protocol.NOTE)
async def _note(ls: Server, params: object) -> str | None:
    return await ls.at_once(Target.parse(params), hover.note)
