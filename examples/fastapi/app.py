"""A FastAPI service whose sign-in blocks its loop, for docs/python.md. FIXED=1 mends it."""

import asyncio
import hashlib
import os

from fastapi import Depends, FastAPI, HTTPException, security

app = FastAPI()


def check_password(password: str) -> bool:
    key = hashlib.pbkdf2_hmac("sha256", password.encode(), b"demo-salt", 600_000)
    return key.hex().startswith("1dba9a3b2ca65e6e")  # of "hunter2"


@app.get("/health")
async def health() -> str:
    return "ok"


@app.get("/login")
async def login(password: str = "hunter2") -> bool:
    if "FIXED" in os.environ:
        return await asyncio.to_thread(check_password, password)
    return check_password(password)


def signed_in(
    given: security.HTTPAuthorizationCredentials = Depends(security.HTTPBearer()),
) -> None:
    if given.credentials != "demo-token":
        raise HTTPException(401)


@app.post("/token")
async def token() -> dict[str, str]:
    return {"token": "demo-token"}


@app.get("/orders/{number}/total", dependencies=[Depends(signed_in)])
async def total(number: int) -> int:
    return sum(range(number, 40_000_000))
