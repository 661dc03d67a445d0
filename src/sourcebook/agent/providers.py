"""Chooses the chat server and the model that an agent uses."""

import os
from typing import Any

from pydantic import SecretStr

from sourcebook.agent.definition.model import ModelChoice
from sourcebook.errors import ChatError
from sourcebook.settings import Settings, load_settings

OLLAMA_URL = "http://localhost:11434"
OLLAMA_MODEL = "qwen2.5:1.5b"
PROVIDERS = {
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "google": ("https://generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "together": ("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
}
"""The OpenAI-compatible URL and the API key variable of each provider other than Ollama."""


def agent_settings() -> Settings:
    """Load the settings, with Ollama as the embedder if OLLAMA_BASE_URL and EMBEDDING_MODEL are set."""
    settings, model = load_settings(), _variable("EMBEDDING_MODEL")
    is_chosen = settings.model_fields_set & {"embedding_model", "embedding_url"}
    if model and _variable("OLLAMA_BASE_URL") and not is_chosen:
        return settings.model_copy(update={"embedding_model": model, "embedding_url": _ollama_url()})
    return settings


def chat_settings(choice: ModelChoice, settings: Settings) -> Settings | None:
    """Return the settings for calling the chosen model, or None if no model is named anywhere.

    Raise `ChatError` if the provider lacks a URL, a key or a model name.
    """
    name: str | None
    if settings.chat_url:
        # A model name given with a provider is specific to that provider, so the setting wins.
        names = (settings.chat_model, choice.name) if choice.provider else (choice.name, settings.chat_model)
        name = settings.agent_model or names[0] or names[1] or _variable("LLM_MODEL")
        return settings.model_copy(update={"chat_model": name})
    uses_ollama = _variable("OLLAMA_BASE_URL") or _variable("LLM_MODEL")
    provider = (choice.provider or ("ollama" if uses_ollama else "")).lower()
    name = settings.agent_model or choice.name or settings.chat_model
    found: dict[str, Any]
    if provider == "ollama":
        name = settings.agent_model or _variable("LLM_MODEL") or name or OLLAMA_MODEL
        found = {"chat_url": _ollama_url()}
    elif provider in PROVIDERS:
        url, variable = PROVIDERS[provider]
        key = SecretStr(_variable(variable)) if _variable(variable) else settings.chat_api_key
        if not key or not name:
            raise ChatError(f"The provider {provider} needs {'`model.name`' if key else variable}. Set it.")
        found = {"chat_url": url, "chat_api_key": key}
    elif provider or name:
        raise ChatError(f"There is no address for `{provider or name}`. Set SOURCEBOOK_CHAT_URL.")
    else:
        return None
    return settings.model_copy(update={**found, "chat_model": name})


def model_name(choice: ModelChoice, settings: Settings) -> str | None:
    """Return the name of the model that would be called, or None if there is none."""
    try:
        chosen = chat_settings(choice, settings)
    except ChatError:
        return None
    return chosen.chat_model if chosen else None


def _ollama_url() -> str:
    base = (_variable("OLLAMA_BASE_URL") or OLLAMA_URL).rstrip("/").removesuffix("/v1")
    return f"{base}/v1" if "://" in base else f"http://{base}/v1"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
