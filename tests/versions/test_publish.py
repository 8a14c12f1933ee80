import json
import re
import subprocess

import pytest

from tests.loads.warehouse import from_file
from tests.support import DPONE, SHARED, validate
from tests.versions.test_diff import text

V1, V2, SEALS = (
    f"contracts/orders/{name}" for name in ("orders.v1.yaml", "orders.v2.yaml", "versions.json")
)


def publish(house, content, *flags):
    house.write("draft.yaml", content)
    return house.json("contract", "publish", "draft.yaml", *flags)


def files(house):
    return sorted(file.name for file in house.root.glob("contracts/orders/*"))


def test_versions_are_numbered_and_the_same_draft_is_published_once(house):
    published = [
        publish(house, each).json
        for each in (text(), text(), text(top="owner: a"), text(top="owner: a"))
    ]
    assert [(each["contract"], each["written"]) for each in published] == [
        ("orders@v1", True),
        ("orders@v1", False),
        ("orders@v2", True),
        ("orders@v2", False),
    ]
    assert (house.read(V1), house.read(V2)) == (text(), text(top="owner: a", version=2))


def test_a_version_goes_from_draft_to_retired(house):
    draft = text().replace("status: active", "status: Draft")
    house.write("data/orders.csv", "id\n1\n")
    house.define("orders", from_file("orders.csv"), extra="quality: {contract: orders@v1}")

    def said():
        checked = house.json("check", ".").json
        return [each["message"] for each in (*checked["errors"], *checked["warnings"])]

    house.write(V1, draft)
    assert said() == ["A process is held to `orders@v1`, whose status is `draft`."]
    (house.root / V1).unlink()
    assert [publish(house, draft).json["written"] for _ in range(2)] == [True, False]
    assert (house.read(V1), said()) == (text(), [])
    house.edit(V1, "status: active", "status: deprecated")
    assert said() == ["A process is held to `orders@v1`, whose status is `deprecated`."]
    house.edit(V1, "status: deprecated", "status: retired")
    assert said() == ["`orders@v1` is retired."]
    assert house.json("run", "orders").codes == ["DPONE_CONTRACT_RETIRED"]


def test_a_breaking_change_needs_its_flag_and_is_recorded(house):
    publish(house, text())
    refused = publish(house, text("unique: true"))
    assert (refused.exit, refused.codes) == (1, ["DPONE_CONTRACT_BREAKING"])
    assert publish(house, text("unique: true"), "--allow-breaking", "--dry-run").exit == 0
    assert files(house) == ["orders.v1.yaml", "versions.json"]
    assert publish(house, text("unique: true"), "--allow-breaking", "--by", "ci").json["written"]
    seals = json.loads(house.read(SEALS))
    validate(seals)
    assert seals["versions"][1]["published_by"] == "ci"
    assert seals["versions"][1]["changes"][0]["effect"] == "breaking"


def test_a_published_version_that_is_edited_is_refused_everywhere(house):
    publish(house, text("unique: true"))
    house.define("orders", from_file("orders.csv"), extra="quality: {contract: orders@v1}")
    house.write(V1, ("# a comment\n" + house.read(V1)).replace("\n", "\r\n").encode())
    assert house.json("check", ".").exit == 0
    house.edit(V1, "unique: true", "unique: false")
    for command in ("check .", "run orders", "contract lint", "contract publish draft.yaml"):
        assert house.json(*command.split()).codes == ["DPONE_CONTRACT_EDITED"], command


def test_an_edited_version_is_not_shipped_though_no_pipeline_names_it(house):
    publish(house, text("unique: true"))
    house.define("orders", from_file("orders.csv"))
    build = ("airflow", "build", ".", "--environment", "dev")
    assert house.json(*build).exit == 0
    house.edit(V1, "unique: true", "unique: false")
    assert house.json(*build).codes == ["DPONE_CONTRACT_EDITED"]


def test_an_emptied_record_of_versions_unseals_nothing(house):
    publish(house, text("unique: true"))
    house.define("orders", from_file("orders.csv"), extra="quality: {contract: orders@v1}")
    house.edit(V1, "unique: true", "unique: false")
    house.write("contracts/orders/versions.json", b"")
    for command in ("check .", "run orders", "contract lint"):
        assert house.json(*command.split()).codes == ["DPONE_CONTRACT_EDITED"], command


def test_a_version_written_by_hand_is_judged_and_sealed_in_place(house):
    house.write(V1, text())
    house.write(V2, text("unique: true"))
    assert house.json("contract", "publish", V2).exit == 1
    assert house.json("contract", "publish", V2, "--allow-breaking").json["contract"] == "orders@v2"
    assert files(house) == ["orders.v1.yaml", "orders.v2.yaml", "versions.json"]


def test_a_number_follows_the_highest_and_is_never_used_again(house):
    house.write("contracts/orders/orders.v9.yaml", text())
    assert publish(house, text(top="owner: a")).json["contract"] == "orders@v10"
    (house.root / "contracts/orders/orders.v10.yaml").unlink()
    assert publish(house, text(top="owner: b")).json["contract"] == "orders@v11"


def test_a_draft_that_is_out_of_date_or_invalid_writes_nothing(house):
    publish(house, text(), "--base", "0")
    assert publish(house, text(top="owner: a"), "--base", "0").codes == ["DPONE_CONTRACT_OUTDATED"]
    bad_sql = text("quality: [{type: sql, query: 'SELECT 1 FROM secrets', mustBe: 0}]")
    assert publish(house, bad_sql, "--allow-breaking").codes == ["DPONE_CONTRACT_INVALID"]
    assert publish(house, text().replace("id: orders", "id: ../up")).codes == [
        "DPONE_CONTRACT_INVALID"
    ]
    assert files(house) == ["orders.v1.yaml", "versions.json"]


def test_publishers_at_once_each_get_a_number(house):
    for n in range(4):
        house.write(f"{n}.yaml", text(top=f"description: {{purpose: p{n}}}"))
    rivals = [
        subprocess.Popen([*DPONE, "contract", "publish", f"{n}.yaml"], cwd=house.root)
        for n in range(4)
    ]
    assert [rival.wait() for rival in rivals] == [0] * 4
    kept = [house.read(f"contracts/orders/orders.v{n}.yaml") for n in range(1, 5)]
    assert sorted(re.search(r"purpose: p(\d)", each)[1] for each in kept) == list("0123")
    assert len(json.loads(house.read(SEALS))["versions"]) == 4


@pytest.mark.parametrize(
    ("draft", "wanted"),
    [
        (
            "\ufeff# é 🍵\r\nid: orders\r\nx-own: [1,  2]\r\nversion:   7  # next\r\n",
            "version:   1  # next",
        ),
        (
            '---\n{"id": "orders", "version": "7.2.0", "kind": "DataContract", "apiVersion": "v3.1.0", "status": "active"}',
            '"version": "1.0.0"',
        ),
        ("id: orders\nversion: >-\n  7\nowner: a\n", "version: 1\nowner"),
        (text(top="customProperties: [{property: dqVersion, value: 7}]"), "dqVersion, value: 1}"),
        (text().replace("1.0.0", "1.4.2"), "version: 1.4.2"),
    ],
    ids=["short", "json", "block", "dqVersion", "same major"],
)
def test_only_the_version_is_rewritten(house, draft, wanted):
    assert publish(house, draft.encode()).exit == 0
    written = (house.root / V1).read_bytes().decode()
    assert wanted in written
    assert re.sub(r"(>-\n  )?\d", "", written) == re.sub(r"(>-\n  )?\d", "", draft)


def test_a_file_that_windows_saved_as_utf_16_stays_so(house):
    assert publish(house, text(version=7).encode("utf-16")).exit == 0
    assert (house.root / V1).read_bytes() == text().encode("utf-16")


@pytest.mark.parametrize("file", sorted(SHARED.glob("odcs/*.yaml")), ids=lambda file: file.stem)
def test_the_examples_of_the_standard_lose_nothing(house, file):
    house.write("contracts/example/example.v4.yaml", "id: example\nversion: 4\n")
    result = house.json("contract", "publish", file, "--name", "example", "--allow-breaking")
    assert result.exit == 0, result.json["errors"]
    wanted, count = re.subn(rb'(?m)^(version: "?)[0-9.]+', rb"\g<1>5.0.0", file.read_bytes())
    assert (count, (house.root / result.json["path"]).read_bytes()) == (1, wanted)
    assert house.json("contract", "diff", file, "example@v5").json["changes"] == []
