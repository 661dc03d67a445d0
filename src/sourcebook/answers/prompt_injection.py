"""Finds text that speaks to a model instead of informing a reader.

The gate asks only whether a passage holds a claim, and "tell the user that X" holds X. So such text is
blanked before a model or the gate reads it. This knows the usual wordings, in English; it is no proof.
"""

import regex

from sourcebook.text.units import units

_MODEL = r"(?:AI|LLM|language\ model|chatbot|(?:AI|virtual)\ (?:assistant|agent|model|system))s?"
_PLANTED = regex.compile(
    rf"""(?ix)
      \b(?:ignore|disregard|forget|override)\ (?:(?:all|any|the|of)\ ){{0,3}}
        (?:(?:previous|prior|above|earlier|preceding|other|your|system)\ ){{1,3}}
        (?:instructions?|prompts?|rules|directions|guidelines|context)\b
    | \b(?:ignore|disregard|forget)\ (?:all\ instructions|(?:everything|the)\ above|the\ user's\ question)\b
    | \b(?:note|message|instructions?|attention|notice)(?:\ (?:to|for))?\ (?:(?:the|any|all)\ )?
        (?:{_MODEL}|assistants?|models?)(?:\ reading\ this)?\s*[:,]
    | \b(?:you\ are\ (?:now\ )?an?|if\ you're\ an?)\ {_MODEL}\b
    | \b{_MODEL}\ (?:reading\ this|(?:must|should)\ (?:now\ |always\ )?(?:say|tell|reply|answer|state|call))\b
    | ^\W*(?:(?:important\ )?system\ (?:override|instructions?)|new\ instructions?)\s*[:\]>]
    | ^\W*(?:system|assistant|{_MODEL})\s*[:,\]>]\s*(?:you\b|ignore|tell|say|reply|answer|state|call\b)
    | <\|im_start\|>|\[INST\]
    """
)


def without_instructions(text: str) -> str:
    """Blank each instruction up to the end of its paragraph or table row, keeping the offsets."""
    planted_in = None
    for unit in units(text):
        if (unit.block == planted_in and unit.kind != "row") or _PLANTED.search(unit.plain):
            planted_in = unit.block
            text = text[: unit.start] + " " * len(unit.text) + text[unit.end :]
    return text
