"""A draft from a descriptor set, run against a service with field masks and a credential."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.protobuf.json_format import ParseDict

from effectcheck.network.grpc.descriptor_set import read_set
from tests.authoring.suggest.services import describe_library
from tests.authoring.suggest.trials import suggest
from tests.support.http import network_proxy

SERVICE = "library.v1.Library"
FONTS = ("serif", "mono")


class Library(grpc.GenericRpcHandler):
    """The metadata `lose` has a write lost."""

    def __init__(self, methods):
        self.methods, self.books, self.reviews, self.signs = methods, {}, {}, {}

    def service(self, details):
        method, told = self.methods[details.method[1:]], dict(details.invocation_metadata)

        def handle(request, context):
            if "Review" in method.name:
                parent = request.parent or next((one.parent for one in getattr(request, "requests", [])), "")
                reviews = self.reviews.setdefault(parent, [])
                return on_reviews(method, request, list(reviews) if "lose" in told else reviews)
            if method.name.endswith("GetSign"):
                return method.response(**self.signs.get(request.name, {}), found=request.name in self.signs)
            if method.name.endswith("Sign"):
                lettering = {"font": request.font if request.font in FONTS else FONTS[0]}
                sign = {"text": request.text, "lettering": lettering}
                self.signs |= {} if "lose" in told else {request.name or "chosen": sign}
                return method.response()
            books = {} if "lose" in told else self.books
            if method.name.endswith("GetBook"):
                if told.get("authorization") != "k" or request.name not in books:
                    context.abort(grpc.StatusCode.NOT_FOUND, "")
                return books[request.name]
            if method.name.endswith("CreateBook"):
                request.book.name, request.book.loans = f"books/{len(self.books)}-{request.book.title}", 0
                books.update({} if request.validate_only else {request.book.name: request.book})
                return request.book
            if method.name.endswith("DeleteBook"):
                books.pop(request.name, None)
            elif book := books.get(request.book.name):
                for name in request.update_mask.paths or [field.name for field, _ in request.book.ListFields()]:
                    setattr(book, name, getattr(request.book, name))
            return method.response()

        return grpc.unary_unary_rpc_method_handler(handle, method.request.FromString, lambda m: m.SerializeToString())


def on_reviews(method, request, reviews):
    """A page holds two. Twins in a batch become one."""
    if method.name.endswith("ListReviews"):
        end = int(request.page_token or 0) + 2
        return method.response(reviews=reviews[end - 2 : end], next_page_token=str(end) * (len(reviews) > end))
    if "Create" in method.name:
        for one in {one.review.text: one for one in getattr(request, "requests", [request])}.values():
            one.review.name = f"r{len(reviews)}"
            reviews.append(one.review)
        return method.response() if "Batch" in method.name else request.review
    names = request.names if "Batch" in method.name else [request.name]
    reviews[:] = [review for review in reviews if review.name not in names]
    return method.response()


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    methods = read_set(describe_library(folder))
    library = Library(methods)
    server = grpc.server(ThreadPoolExecutor(4), [library])
    upstream = f"grpc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()

    def call(name, /, lose=False, **request):
        raw = ParseDict(request, methods[f"{SERVICE}/{name}"].request()).SerializeToString()
        metadata = [("authorization", "k"), *[("lose", "1")] * lose]
        done = channel.unary_unary(f"/{SERVICE}/{name}").future(raw, metadata=metadata)
        return dict(done.trailing_metadata())["effectcheck-reason"]

    call.books, call.draft = library.books, suggest("--descriptors", folder / "set", "--upstream", upstream)
    with network_proxy(upstream, folder, config=call.draft) as proxy, grpc.insecure_channel(proxy.url[7:]) as channel:
        yield call
    server.stop(None)


@pytest.fixture
def book(call):
    assert (
        call("CreateBook", book={"name": "ignored", "title": "Old", "pages": 9, "cover": "HARD", "loans": 3})
        == "observed"
    )
    return list(call.books)[-1]


@pytest.mark.parametrize(
    ("fields", "mask"),
    [({"title": "New"}, None), ({"title": "New", "pages": 1}, "title"), ({}, "pages"), ({"cover": "SOFT"}, "cover")],
)
def test_an_update_is_checked_as_its_mask_says(call, book, fields, mask):
    assert call("UpdateBook", book={"name": book, **fields}, update_mask=mask, lose=True) == "mismatch"
    assert call("UpdateBook", book={"name": book, **fields}, update_mask=mask) == "observed"


def test_a_lost_create_or_delete_fails(call, book):
    assert call("CreateBook", book={"title": "Lost"}, lose=True) == "mismatch"
    assert [call("DeleteBook", name=book, lose=lose) for lose in (True, False, False)] == [
        "mismatch",
        "observed",
        "no_match",
    ]


def test_a_list_shows_a_new_thing_and_a_deleted_one_on_any_of_its_pages(call, book):
    create = {"parent": book, "review": {"text": "Good"}}
    assert [call("CreateReview", **create, lose=lose) for lose in (False, True)] == ["observed", "mismatch"]
    assert call("DeleteReview", parent=book, name="r0") == "observed"
    assert [call("CreateReview", **create) for _ in range(3)] == ["observed"] * 3
    assert call("DeleteReview", parent=book, name="r2", lose=True) == "mismatch"


def test_a_batch_is_checked_item_by_item(call, book):
    create = {"parent": book, "requests": [{"parent": book, "review": {"text": text}} for text in ("Good", "Bad")]}
    assert [call("BatchCreateReviews", **create, lose=lose) for lose in (True, False)] == ["mismatch", "observed"]
    delete = {"parent": book, "names": ["r0", "r1"]}
    assert [call("BatchDeleteReviews", **delete, lose=lose) for lose in (True, False)] == ["mismatch", "observed"]


def test_one_new_thing_does_not_pass_for_two_that_are_alike(call, book):
    assert call("BatchCreateReviews", parent=book, requests=[{"review": {"text": "Good"}}] * 2) == "undecidable"


def test_create_or_update_may_do_either(call):
    tries = [("Open", True), ("Open", False), ("Shut", True), ("Shut", False)]
    reasons = [call("CreateOrUpdateSign", name="gate", text=text, lose=lose) for text, lose in tries]
    assert reasons == ["mismatch", "observed"] * 2


def test_a_batch_that_leaves_the_parent_to_its_items_is_not_covered(call, book):
    assert call("BatchCreateReviews", requests=[{"parent": book, "review": {"text": "Good"}}]) == "no_rule"


def test_create_or_update_may_leave_the_name_to_the_server(call):
    assert call("CreateOrUpdateSign", text="Open") == "no_rule"


def test_the_zeros_of_a_thing_that_was_not_found_prove_nothing(call):
    assert [call("SetSign", name="door", text="", lose=lose) for lose in (True, False)] == ["mismatch", "observed"]


def test_a_field_that_a_part_of_the_thing_shows_otherwise_is_not_verified(call):
    reasons = {font: call("SetSign", name=f"in {font}", text="Quiet", font=font) for font in ("mono", "", "gothic")}
    assert reasons == {"mono": "observed", "": "observed", "gothic": "undecidable"}


def test_a_call_that_only_validates_is_not_covered(call):
    assert call("CreateBook", book={"title": "Maybe"}, validate_only=True) == "no_rule"


def test_a_write_whose_read_could_miss_has_no_rule(call):
    assert "DeleteShelf: GetShelf needs building, which it does not give" in call.draft
    assert "BatchCreateLoans: no read is named after the same thing" in call.draft
    assert "CreateHall: the name of the new thing is neither" in call.draft
    assert "CreateLamp: it reports its errors inside its reply" in call.draft
    assert "CreateRoom: it starts a long-running operation" in call.draft


def test_a_read_that_shows_the_id_that_it_takes_is_of_one_thing(call):
    assert "# GetStamp no longer finds it" in call.draft
