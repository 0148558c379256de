"""What a field type makes of a JSON value."""

import ipaddress
import re
import struct
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

from harness.probe import Json

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MILLISECOND = timedelta(milliseconds=1)
MAPPED_IPV4 = 0xFFFF << 32
FLOAT32 = struct.Struct("f")


def f32(value: float) -> float:
    rounded: float = FLOAT32.unpack(FLOAT32.pack(value))[0]
    return rounded


def shortest_f32(value: float) -> float:
    """What a float32 reads as after it is printed."""
    printed = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return next(number for number in printed if f32(number) == value)


def analyze(mapping: Json, text: str) -> list[str]:
    """Right for words of letters or of digits between spaces, commas and hyphens."""
    analyzer = mapping.get("analyzer", "standard") if mapping["type"] == "text" else "keyword"
    if analyzer == "keyword":
        return [text]
    if analyzer == "whitespace":
        return text.split()
    return re.findall(r"[^\W\d]+" if analyzer == "simple" else r"\w+", text.lower())


def nanoseconds(value: str | int) -> int:
    if isinstance(value, int):
        return value * 10**6
    fraction = re.search(r"\.(\d+)", value)
    seconds = (datetime.fromisoformat(value) - EPOCH) // timedelta(seconds=1)
    return seconds * 10**9 + (int(fraction[1].ljust(9, "0")) if fraction else 0)


def ip_number(text: str) -> int:
    address = ipaddress.ip_address(text)
    return int(address) | (MAPPED_IPV4 if address.version == 4 else 0)


def ip_text(number: int) -> str:
    address = ipaddress.IPv6Address(number)
    return str(address.ipv4_mapped or address)


def date_text(millis: float, zone: tzinfo = timezone.utc) -> str:
    local = (EPOCH + int(millis) * MILLISECOND).astimezone(zone)
    return local.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def indexed(mapping: Json, value: Any) -> Any:
    """A value that compares as the field's do. Python orders strings as their UTF-8 does."""
    match mapping["type"]:
        case "text" | "keyword":
            return value
        case "date":
            return nanoseconds(value) // 10**6
        case "date_nanos":
            return nanoseconds(value)
        case "ip":
            return ip_number(value)
        case "double":
            return float(value)
        case "float":
            return f32(float(value))
        case "half_float":
            return struct.unpack("e", struct.pack("e", value))[0]
        case "scaled_float":
            return round(value * mapping["scaling_factor"]) / mapping["scaling_factor"]
        case _:
            return int(value)
