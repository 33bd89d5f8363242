"""Recording LangChain agents, and giving them their memory as tools. It needs langchain-core."""

from linewhy_integrations.langchain.context import recording
from linewhy_integrations.langchain.handler import LinewhyCallbackHandler

__all__ = ["LinewhyCallbackHandler", "recording"]
