"""A server with a key admits only those who have its link."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import App, serve

KEY = "tuesday-class-7"
WARD = "crp,bleed\n" + "".join(f"{n * 37 % 100}.5,{int(n % 9 == 0)}\n" for n in range(100))
OPENS_SOCKET = """url => new Promise(done => {
    const socket = new WebSocket(url, "streamlit");
    socket.onopen = () => done(true);
    socket.onerror = () => done(false);
})"""


@pytest.fixture(scope="module")
def locked(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("locked")
    with serve(folder, flags=["--key", KEY]) as running:
        running.log = folder / "server.log"
        yield running


@pytest.fixture
def visitor(browser, locked):
    contexts = []

    def make():
        contexts.append(browser.new_context())
        return App(contexts[-1].new_page(), locked.url)

    yield make
    for context in contexts:
        context.close()


def test_the_link_opens_everything_and_nothing_opens_without_it(locked, visitor, tmp_path):
    student, stranger = visitor(), visitor()
    requests = []
    student.page.on("request", lambda request: requests.append(request))
    student.open(f"?key={KEY}")
    (tmp_path / "ward.csv").write_text(WARD)
    student.upload(tmp_path / "ward.csv").go("Threshold")
    with student.page.expect_download() as pending:
        student.section("download").page.get_by_role(
            "button", name="Download each row's score"
        ).click()
    assert len(pending.value.path().read_text("utf-8").splitlines()) == 101
    student.page.reload()
    expect(student.wait().sidebar).to_contain_text("ward.csv")
    assert KEY not in student.page.url + student.page.content()
    assert "imbforest_key" not in student.page.evaluate("document.cookie")

    (upload,) = (request.url for request in requests if request.method == "PUT")
    script = next(request.url for request in requests if request.url.endswith(".js"))
    for url in (student.page.url, script, f"{locked.url}/_stcore/health"):
        assert student.page.request.get(url).status == 200
    for url in (student.page.url, script, pending.value.url, upload):
        for method in ("GET", "PUT"):
            refusal = stranger.page.request.fetch(url, method=method)
            assert refusal.status == 403 and "needs its key" in refusal.text()
    stranger.page.goto(student.page.url)
    socket = f"{locked.url.replace('http', 'ws')}/_stcore/stream"
    assert student.page.evaluate(OPENS_SOCKET, socket)
    assert not stranger.page.evaluate(OPENS_SOCKET, socket)

    printed = [line.strip() for line in locked.log.read_text().splitlines() if "://" in line]
    assert printed == [f"{locked.url}/?key={KEY}"] and locked.log.read_text().count(KEY) == 1


@pytest.mark.parametrize("key", ["", KEY[:-1], KEY.upper(), "clé"])
def test_a_mistyped_key_is_refused(locked, visitor, key):
    page = visitor().page
    assert page.goto(f"{locked.url}/?key={key}").status == 403
    assert page.context.cookies() == []


def test_a_link_keeps_its_page_and_sample(locked, visitor):
    answer = visitor().page.request.get(f"{locked.url}/threshold?data=yeast&key={KEY}")
    assert (answer.status, answer.url) == (200, f"{locked.url}/threshold?data=yeast")
