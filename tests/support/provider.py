"""A real OpenID provider on loopback: oidc-provider-mock, which makes a new key at each start."""

import os
import threading
import warnings

import httpx
from werkzeug.serving import make_server

from tests.support.accounts import AUDIENCE


class Provider:
    def __init__(self):
        self.port = self.key_requests = 0
        self._server = None

    @property
    def issuer(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        with warnings.catch_warnings(record=True):  # of its own libraries' old names
            import oidc_provider_mock

        os.environ["AUTHLIB_INSECURE_TRANSPORT"] = "1"  # or it insists on TLS, even on loopback
        app = oidc_provider_mock.app()

        def counting(environment, respond):
            self.key_requests += environment["PATH_INFO"] == "/jwks"
            return app(environment, respond)

        self._server = make_server("127.0.0.1", self.port, counting, threaded=True)
        self.port = self._server.server_port
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,))
        self._thread.start()
        return self

    def stop(self):
        if server := self._server:
            self._server = None
            server.shutdown()
            self._thread.join()

    def log_in(self, sub):
        """As a site's login would, by the authorization code flow. Returns the ID token."""
        client = {"client_id": AUDIENCE, "redirect_uri": f"{self.issuer}/back"}
        with httpx.Client(base_url=self.issuer, trust_env=False, verify=False) as http:
            ask = client | {"response_type": "code", "scope": "openid"}
            back = http.post("/oauth2/authorize", params=ask, data={"sub": sub}).headers["location"]
            grant = {"grant_type": "authorization_code", "code": httpx.URL(back).params["code"]}
            answer = http.post("/oauth2/token", data=client | grant | {"client_secret": "any"})
        return answer.json()["id_token"]

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
