"""`review --web`: the page's requests, from the first file that it asks for to the signature."""

import os
import secrets
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec

from gitloop.actions.review.conclude import Outcome, Prepared, conclude, prepare
from gitloop.actions.review.reviews import Review
from gitloop.errors import GitloopError
from gitloop.keys import passkey
from gitloop.report.data import Json
from gitloop.report.html import file_views
from gitloop.report.html.document import shipped
from gitloop.report.html.file_views import FILE_SCRIPTS, FILE_STYLES, shown
from gitloop.web.review_page import content
from gitloop.web.review_page.drafts import Draft, DraftStore, decision_of
from gitloop.web.review_page.shown_review import ShownFile, ShownReview
from gitloop.web.server import Finished, Handler, Page, serve

Value = TypeVar("Value")
_PACKAGE = "gitloop.web.review_page"
_SCRIPTS = ("drafts.js", "loading.js", "comments.js", "entry.js", "item.js", "contents.js", "finish.js", "keys.js")


def review_in_browser(reviews: Sequence[Review], *, push: bool, progress: Callable[[str], None]) -> list[Outcome]:
    """There are no outcomes if the person leaves without deciding."""
    requests = _Requests(reviews, push)
    style = shipped("gitloop.report.html", *FILE_STYLES) + shipped(_PACKAGE, "review.css")
    script = shipped("gitloop.report.html", *FILE_SCRIPTS) + shipped("gitloop.web", "passkey.js")
    script += shipped(_PACKAGE, *_SCRIPTS, "app.js")
    page = Page("gitloop review", shipped(_PACKAGE, "body.html"), style, script, requests.page_data())
    return serve(page, requests.handlers(), progress)


class _Requests:
    """Every file was read from the commit before the page opened, so the page cannot be shown anything later."""

    def __init__(self, reviews: Sequence[Review], push: bool) -> None:
        self._push, self._identity, self._repo = push, reviews[0].identity, reviews[0].workspace.repo
        self._reviews = [ShownReview(review, number) for number, review in enumerate(reviews)]
        self._files = {file.id: file for review in self._reviews for file in review.files}
        self._store = DraftStore(self._repo)
        self._drafts = [self._store.load(review) for review in self._reviews]
        self._passkey = self._identity.key if passkey.is_passkey(self._identity.key) else None
        self._prepared: dict[str, Prepared] = {}

    def page_data(self) -> Json:
        signing = "passkey" if self._passkey else "key"
        return {
            "repository": shown(os.path.basename(self._repo.root)),
            "signer": shown(self._identity.name),
            "signing": signing if self._identity.key else "off",
            "push": self._push,
            "split": self._store.prefers_split,
            "reviews": [content.review_json(review) for review in self._reviews],
        }

    def handlers(self) -> dict[str, Handler[list[Outcome]]]:
        return {
            "lines": lambda body: {"files": [file_views.lines(file.diff) for file in self._named_files(body)]},
            "colours": lambda body: {"files": [file_views.colours(file.diff) for file in self._named_files(body)]},
            "unfold": self._unfold,
            "drafts": lambda _: {"drafts": msgspec.to_builtins(self._drafts)},
            "keep": self._keep,
            "layout": self._keep_layout,
            "prepare": self._prepare,
            "conclude": self._conclude,
            "leave": lambda _: Finished({}, []),
        }

    def _unfold(self, body: Json) -> Json:
        files = self._named_files(body)
        for file in files:
            file.unfold()
        return {"files": [{**file_views.summary(file.diff), "lines": file_views.lines(file.diff)} for file in files]}

    def _keep(self, body: Json) -> Json:
        for number, draft in enumerate(self._posted_drafts(body)):
            if draft != self._drafts[number]:
                self._store.save(self._reviews[number], draft)
                self._drafts[number] = draft
        return {}

    def _keep_layout(self, body: Json) -> Json:
        self._store.prefer_split(_field(body, "split", bool))
        return {}

    def _prepare(self, body: Json) -> Json:
        """The ticket ties a signature to these decisions, whatever another tab prepares meanwhile."""
        drafts = zip(self._reviews, self._posted_drafts(body), strict=True)
        decisions = [decision_of(review, draft) for review, draft in drafts if draft.choice]
        if not decisions:
            raise GitloopError("usage", "nothing is decided yet", hint="approve an item, or ask for changes")
        prepared, ticket = prepare(decisions), secrets.token_urlsafe()
        self._prepared = {ticket: prepared}
        options = passkey.request_options(self._passkey, prepared.message) if self._passkey else None
        return {"ticket": ticket, "passkey": options}

    def _conclude(self, body: Json) -> Finished[list[Outcome]]:
        prepared = self._prepared.pop(_field(body, "ticket", str), None)
        if prepared is None:
            raise GitloopError("usage", "another tab has begun to sign this review", hint="sign it again, in one tab")
        identity = self._identity
        if self._passkey:
            signature = passkey.checked_signature(self._passkey, prepared.message, body.get("assertion"))
            identity = identity._replace(sign=lambda _: signature)
        outcomes = conclude(prepared, identity, push=self._push)
        decided = [outcome.decision.review for outcome in outcomes if not content.came_too_late(outcome)]
        for review in self._reviews:
            if review.review in decided:
                self._store.drop(review)
        answer = {"outcomes": list(map(content.outcome_json, outcomes)), "undecided": len(self._reviews) - len(decided)}
        return Finished(answer, outcomes)

    def _named_files(self, body: Json) -> list[ShownFile]:
        names = _field(body, "files", list[str])
        if not self._files.keys() >= set(names):
            raise _bad_request("files")
        return [self._files[name] for name in names]

    def _posted_drafts(self, body: Json) -> list[Draft]:
        drafts = _field(body, "drafts", list[Draft])
        if len(drafts) != len(self._reviews):
            raise _bad_request("drafts")
        return drafts


def _field(body: dict[str, Any], name: str, kind: type[Value]) -> Value:
    try:
        return msgspec.convert(body.get(name), kind)
    except (msgspec.ValidationError, UnicodeError):
        raise _bad_request(name) from None


def _bad_request(field: str) -> GitloopError:
    return GitloopError("usage", f"the request's `{field}` does not fit this review", hint="reload the page")
