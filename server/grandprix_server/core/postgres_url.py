"""Reading a postgresql:// URL as psql would, for a driver that knows only some of its parameters.

Each of libpq's parameters is honoured, here or by the driver, or else refused by its name. No
message quotes a value, since in a mistyped URL the password can land in any part.
"""

import os
import re
import ssl
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit

MALFORMED = (
    "the URL is not like postgresql://user:password@host:5432/name "
    "(percent-encode any special character in the password)"
)
# The hosts are cut out here, since urlsplit refuses a list of them with an IPv6 address in it.
_PARTS = re.compile(r"\w+://([^@/?#]*@|)([^@/?#]*)([^@#]*)")
_CONNECT_SECONDS = 5
_TLS_VERSIONS = ("TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3")
_STANDBY = ("standby", "read-only")
# The driver acts on these, given one of these values.
_CHOICES = {
    "sslmode": ("disable", "allow", "prefer", "require", "verify-ca", "verify-full"),
    "sslnegotiation": ("postgres", "direct"),
    "ssl_min_protocol_version": _TLS_VERSIONS,
    "ssl_max_protocol_version": _TLS_VERSIONS,
    "gsslib": ("gssapi", "sspi"),
    "target_session_attrs": ("any", "primary", "read-write", "prefer-standby", *_STANDBY),
}
# The driver lacks these. The values listed ask for nothing but what it does anyway.
_LACKING = {
    "channel_binding": ("disable", "prefer"),
    "client_encoding": ("UTF8", "UTF-8", "auto"),
    "gssdelegation": ("0",),
    "gssencmode": ("disable", "prefer"),
    "hostaddr": (),
    "keepalives": ("0", "1"),
    "load_balance_hosts": ("disable", "random"),  # of the hosts, only the primary will do
    "max_protocol_version": ("3.0", "3.2", "latest"),
    "min_protocol_version": ("3.0",),
    "oauth_client_id": (),
    "oauth_client_secret": (),
    "oauth_issuer": (),
    "oauth_scope": (),
    "replication": ("0", "false", "off", "no"),
    "require_auth": (),
    "requirepeer": (),
    "requiressl": ("0",),
    "scram_client_key": (),
    "scram_server_key": (),
    "sslcertmode": ("allow",),
    "sslcompression": ("0",),
    "sslcrldir": (),
    "sslkeylogfile": (),
    "sslsni": ("1",),
}
_INSTEAD = {
    "channel_binding": "to authenticate the server, use sslmode=verify-full and sslrootcert",
    "hostaddr": "give the address as the host",
    "requiressl": "use sslmode=require",
}
_KEEPALIVES = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}


class BadUrl(Exception):
    """Its message is safe to show."""


@dataclass(frozen=True, repr=False)
class PostgresUrl:
    per_host: list[str]
    """A URL for each host, with only the parameters that the driver or the server knows."""
    labels: dict[str, str]
    """What a message may call each parameter."""
    missing_files: list[str]
    """The parameters that name a file which isn't there."""
    connect_seconds: int | None
    application_name: str | None
    keepalives: dict[str, int]
    """As settings for PostgreSQL's end: the driver doesn't lend its socket."""
    tls: ssl.SSLContext | None
    """None leaves TLS to the driver."""
    standby: str | None
    """`target_session_attrs`, if it rules out the primary."""


def read_url(url: str) -> PostgresUrl:
    """Raises BadUrl."""
    if not (found := _PARTS.fullmatch(url)):
        raise BadUrl(MALFORMED)  # else a piece of the password would be looked up as a host
    user, hosts, rest = found.groups()
    try:
        url.encode()  # a command line needn't be valid UTF-8
        parts, *_ = (urlsplit(f"//{user}{host}{rest}") for host in hosts.split(","))
        given = dict(parse_qsl(parts.query, strict_parsing=True))
    except ValueError:
        raise BadUrl(MALFORMED) from None
    labels = _labels(list(given))
    _check_values(given)
    if given.get("ssl") == "true":  # JDBC's spelling, which libpq takes too
        given.setdefault("sslmode", "require")
        del given["ssl"]

    # Each step takes the parameters that it sees to out of `given`.
    tls = _system_tls(given) if given.get("sslrootcert") == "system" else None
    seconds = _take_number(given, "connect_timeout", _CONNECT_SECONDS)
    keepalives = {f"tcp_{it}": _take_number(given, it, usual) for it, usual in _KEEPALIVES.items()}
    name = given.pop("application_name", given.pop("fallback_application_name", None))
    wanted = given.pop("target_session_attrs", None)
    files = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
    return PostgresUrl(
        per_host=[
            f"postgresql://{user}{host}{parts.path}?{urlencode(given | address)}"
            for host, address in _addresses(hosts, given)
        ],
        labels=labels,
        missing_files=[it for it in files if it in given and not os.access(given[it], os.F_OK)],
        connect_seconds=seconds or None,
        application_name=name,
        keepalives=keepalives,
        tls=tls,
        standby=wanted if wanted in _STANDBY else None,
    )


def _labels(names: list[str]) -> dict[str, str]:
    """What follows a password may be the rest of it, cut off by an `&`."""
    labels, after_secret = {}, False
    for number, name in enumerate(names, 1):
        plain = name.isascii() and name.replace(".", "_").isidentifier()
        labels[name] = name if plain and not after_secret else f"number {number}"
        after_secret |= "password" in name.lower()
    return labels


def _check_values(given: dict[str, str]) -> None:
    for name, choices in _CHOICES.items():
        if given.get(name, choices[0]).replace("verify_", "verify-") not in choices:
            raise BadUrl(f"the URL's {name} must be one of {', '.join(choices)}")
    for name, harmless in _LACKING.items():
        if name in given and given.pop(name).lower() not in map(str.lower, harmless):
            how = f"supported only as {' or '.join(harmless)}" if harmless else "not supported"
            raise BadUrl(f"the URL's {name} is {how}: {_INSTEAD.get(name, 'leave it out')}")


def _take_number(given: dict[str, str], name: str, usual: int) -> int:
    text = given.pop(name, str(usual))
    if not (text.isascii() and text.isdigit() and len(text) <= 6):
        raise BadUrl(f"the URL's {name} must be a whole number from 0 to 999999")
    return int(text)


def _system_tls(given: dict[str, str]) -> ssl.SSLContext:
    """Anybody can get a certificate from a public authority, so the host's name must be checked."""
    del given["sslrootcert"]
    if given.pop("sslmode", "verify-full") != "verify-full":
        raise BadUrl("the URL's sslrootcert=system needs sslmode=verify-full")
    for name in ("sslcrl", "ssl_min_protocol_version", "ssl_max_protocol_version"):
        if name in given:
            raise BadUrl(f"the URL's {name} needs sslrootcert to be a file, not system")
    context = ssl.create_default_context()
    context.set_alpn_protocols(["postgresql"])
    if "sslcert" in given:
        key, password = given.get("sslkey"), given.get("sslpassword", "")
        try:
            context.load_cert_chain(given["sslcert"], key, password)
        except (OSError, ValueError):
            raise BadUrl("the URL's sslcert and sslkey can't be loaded") from None
    return context


def _addresses(hosts: str, given: dict[str, str]) -> list[tuple[str, dict[str, str]]]:
    """Each host, either as the part before the path or as parameters, like the list it came in."""
    if hosts:
        return [(host, {}) for host in hosts.split(",")]
    names = given.get("host", os.environ.get("PGHOST", "")).split(",")
    ports = given.get("port", os.environ.get("PGPORT", "")).split(",")
    if len(ports) == 1:
        ports *= len(names)
    if len(ports) != len(names):
        raise BadUrl("the URL's port must be one number, or one for each host")
    return [("", {"host": name, "port": port}) for name, port in zip(names, ports, strict=True)]
