"""A chat model that plays a script, so that an agent runs with no API key."""

import json
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult


def call(tool: str, /, **arguments: Any) -> dict[str, Any]:
    return {"name": tool, "args": arguments, "id": f"call_{uuid4().hex[:12]}"}


def say(words: str, *calls: dict[str, Any]) -> AIMessage:
    """One turn of the model: its words, and the tools that it then calls."""
    return AIMessage(words, tool_calls=list(calls))


class ScriptedModel(BaseChatModel):
    turns: list[AIMessage]
    model: str = "scripted"

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> "ScriptedModel":
        return self

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.turns.pop(0))])

    def _stream(self, *_: Any, **__: Any) -> Iterator[ChatGenerationChunk]:
        turn = self.turns.pop(0)
        for word in turn.text.splitlines(keepends=True):
            yield ChatGenerationChunk(message=AIMessageChunk(word))
        chunks: Any = [
            {"name": c["name"], "args": json.dumps(c["args"]), "id": c["id"], "index": index}
            for index, c in enumerate(turn.tool_calls)
        ]
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=chunks))
