import hashlib
from collections import Counter

import pytest

from grandprix_engine import DECK, Car, Card, CarStatus, CounterAttack, Options, Race, shuffle
from tests.engine.positions import asked, car, deal, hand, play


def test_the_deck_in_canonical_order():
    listed = """KM_25 10  KM_50 10  KM_75 10  KM_100 12  KM_200 4
        RED_FLAG 5  SLOW_ZONE 4  OUT_OF_FUEL 3  PUNCTURE 3  ACCIDENT 3
        GO 14  CLEAR_TRACK 6  REFUEL 6  SPARE_WHEEL 6  REPAIRS 6
        POLE_POSITION 1  GIANT_TANK 1  REINFORCED_TYRES 1  ELITE_DRIVER 1""".split()  # noqa: SIM905
    pairs = zip(listed[::2], listed[1::2], strict=True)
    assert [card.name for card in DECK] == [name for name, n in pairs for _ in range(int(n))]
    kinds = Counter((c.km > 0, c.is_attack, c.is_remedy, c.is_protection).index(True) for c in DECK)
    assert list(kinds.values()) == [46, 18, 38, 4]


def test_each_attack_has_its_remedy_and_protection():
    assert {c.name: (c.remedy.name, c.protection.name) for c in Card if c.is_attack} == {
        "RED_FLAG": ("GO", "POLE_POSITION"),
        "SLOW_ZONE": ("CLEAR_TRACK", "POLE_POSITION"),
        "OUT_OF_FUEL": ("REFUEL", "GIANT_TANK"),
        "PUNCTURE": ("SPARE_WHEEL", "REINFORCED_TYRES"),
        "ACCIDENT": ("REPAIRS", "ELITE_DRIVER"),
    }


def test_defaults():
    assert Options() == Options(2, 1000, CounterAttack.ASK)
    assert Options(3).distance_km == Options(4).distance_km == 500


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("seats", value) for value in (1, 5, 2.0, "2", None)],
        *[("distance_km", value) for value in (-500, 600, 500.0, "500")],
        ("counter_attack", "ASK"),
    ],
)
def test_a_bad_option_names_its_field(field, value):
    with pytest.raises(ValueError, match=field):
        Options(**{field: value})


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_each_seat_gets_six_in_a_row_and_a_car_that_needs_a_go(seats):
    race = Race.stacked(DECK[::-1], Options(seats), first_seat=1)
    for seat in range(seats):
        assert hand(race, seat)[:6] == DECK[::-1][6 * seat : 6 * seat + 6]
        assert car(race, seat) == Car(0, CarStatus.NEEDS_GO, False, (), 0)
    assert hand(race, 1)[6:] == (DECK[::-1][6 * seats],)


def test_play_goes_up_the_seats_and_wraps():
    race = deal("", "", "", first_seat=1)
    assert [asked(play(race, "- " * turns))[0] for turns in range(4)] == [1, 2, 0, 1]


def hmac_by_hand(key, byte):
    padded = key.ljust(64, b"\0")
    inner = hashlib.sha256(bytes(b ^ 0x36 for b in padded) + bytes([byte])).digest()
    return int(hashlib.sha256(bytes(b ^ 0x5C for b in padded) + inner).hexdigest(), 16)


@pytest.mark.parametrize("seed", ["", "monaco", "Le Mans 🏁", "x" * 500])
@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_shuffle_agrees_with_an_independent_one(seed, seats):
    secret = hashlib.sha256(seed.encode("utf-8")).digest()
    keys = [hmac_by_hand(secret, number) for number in range(106)]
    deck = [None] * 106
    for card, key in zip(DECK, keys, strict=True):
        deck[sum(other < key for other in keys)] = card
    expected = Race.stacked(deck, Options(seats), first_seat=hmac_by_hand(secret, 255) % seats)
    assert Race.start(seed, Options(seats)) == Race.start(secret, Options(seats)) == expected
    assert shuffle.commitment_to(secret) == hashlib.sha256(secret).digest()


@pytest.mark.parametrize("seed", [b"short", 7, None])
def test_a_seed_is_text_or_a_whole_secret(seed):
    with pytest.raises(ValueError, match="seed must be"):
        Race.start(seed)


def test_a_stacked_deck_must_cover_the_deal():
    with pytest.raises(ValueError, match="6 cards for each seat"):
        Race.stacked(DECK[:11])


@pytest.mark.parametrize("seat", [-1, 2, "0", 0.5])
def test_a_seat_must_exist(seat):
    race = deal("", "")
    for use in (race.view, race.resign, lambda seat: Race.stacked(DECK, first_seat=seat)):
        with pytest.raises(ValueError, match="seat must be from 0 to 1"):
            use(seat)
