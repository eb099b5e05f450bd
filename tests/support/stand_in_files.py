"""The stand-in's mocks of RIVM's and KNMI's file hosts."""

from tests.support.stand_in_replies import Reply, page


def rivm(stand_in, request):
    return Reply(200, stand_in.files[request.rest]) if request.rest in stand_in.files else page(404)


knmi = rivm
