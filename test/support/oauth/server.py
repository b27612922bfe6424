"""A resource server on the Python SDK, which verifies tokens by RFC 7662 introspection."""

import os
from urllib.parse import urlsplit

import httpx
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.fastmcp import FastMCP
from mcp.server.transport_security import TransportSecuritySettings

AUDIENCE = os.environ["AUDIENCE"]
# httpx trusts the certificate authorities in SSL_CERT_FILE.
http_client = httpx.AsyncClient(timeout=30)


class IntrospectionVerifier:
    async def verify_token(self, token: str) -> AccessToken | None:
        claims = (await http_client.post(os.environ["INTROSPECTION"], data={"token": token})).json()
        if not claims["active"] or claims["aud"] != AUDIENCE:
            return None
        return AccessToken(
            token=token,
            client_id=claims["client_id"],
            subject=claims["sub"],
            scopes=claims.get("scope", "").split(),
            expires_at=claims["exp"],
        )


server = FastMCP(
    "orders",
    host=os.environ.get("HOST", "127.0.0.1"),
    port=int(os.environ["PORT"]),
    token_verifier=IntrospectionVerifier(),
    auth=AuthSettings(issuer_url=os.environ["ISSUER"], resource_server_url=AUDIENCE, required_scopes=["orders:read"]),
    transport_security=TransportSecuritySettings(
        allowed_hosts=["localhost:*", "127.0.0.1:*", urlsplit(AUDIENCE).netloc],
        allowed_origins=["http://localhost:*", "http://127.0.0.1:*"],
    ),
)


@server.tool()
def count_orders() -> int:
    """Counts the orders."""
    return 0


server.run(transport="streamable-http")
