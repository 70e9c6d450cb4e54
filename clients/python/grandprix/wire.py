"""Conversions between the engine's values and the protocol's messages.

The engine's enums have the wire's numbers, so they pass as they are; `enums` only tells mypy so.
"""

from collections.abc import Iterable
from typing import Any

import grandprix_engine as engine
from grandprix import v1 as pb
from grandprix_engine.events import Sight

_CARDS = {card.value: card for card in engine.Card}


def enums(value: int | Iterable[int] | None) -> Any:
    return value


def _cards(numbers: Iterable[int]) -> tuple[engine.Card, ...]:
    return tuple(_CARDS[number] for number in numbers)


def options_to_wire(options: engine.Options) -> pb.TableOptions:
    return pb.TableOptions(
        seats=options.seats,
        distance_km=options.distance_km,
        counter_attack=enums(options.counter_attack),
    )


def options_from_wire(options: pb.TableOptions) -> engine.Options:
    """Unset fields take their defaults. Raises ValueError for what the rules don't allow."""
    counter_attack = engine.CounterAttack(options.counter_attack or engine.CounterAttack.ASK)
    return engine.Options(options.seats or 2, options.distance_km, counter_attack)


def move_to_wire(move: engine.Move) -> pb.Move:
    return pb.Move(action=enums(move.action), card=enums(move.card), target=move.target)


def move_from_wire(move: pb.Move) -> engine.Move:
    target = move.target if move.HasField("target") else None
    return engine.Move(engine.Action(move.action), _CARDS.get(move.card), target)


def seat_to_wire(seat: engine.Seat) -> pb.Seat:
    """The racing half of a seat: the engine doesn't know who sits there."""
    car = seat.car
    return pb.Seat(
        hand_size=seat.hand_size,
        played=enums(seat.played),
        car=pb.Car(
            km=car.km,
            status=enums(car.status),
            slowed=car.slowed,
            protections=enums(car.protections),
            km200_played=car.km200_played,
        ),
        retired=bool(seat.retired),
        retire_reason=enums(seat.retired),
    )


def _seat_from_wire(seat: pb.Seat) -> engine.Seat:
    car = engine.Car(
        seat.car.km,
        engine.CarStatus(seat.car.status),
        seat.car.slowed,
        _cards(seat.car.protections),
        seat.car.km200_played,
    )
    retired = engine.RetireReason(seat.retire_reason) if seat.retired else None
    return engine.Seat(car, seat.hand_size, _cards(seat.played), retired)


def decision_to_wire(decision: engine.Decision) -> pb.Decision:
    """Without the deadline and the legal moves."""
    number, seat, kind, attack, attacker = decision
    return pb.Decision(
        number=number, seat=seat, kind=enums(kind), attack=enums(attack), attacker=attacker
    )


def _decision_from_wire(decision: pb.Decision | pb.DecisionOpened) -> engine.Decision:
    return engine.Decision(
        decision.number,
        decision.seat,
        engine.DecisionKind(decision.kind),
        _CARDS.get(decision.attack),
        decision.attacker if decision.HasField("attacker") else None,
    )


def result_to_wire(result: engine.Result) -> pb.Result:
    """Without the secret and the ratings, which the engine doesn't keep."""
    standings = [pb.Standing(seat=seat, rank=rank, km=km) for seat, rank, km in result.standings]
    return pb.Result(reason=enums(result.reason), standings=standings)


def _result_from_wire(result: pb.Result) -> engine.Result:
    standings = tuple(engine.Standing(each.seat, each.rank, each.km) for each in result.standings)
    return engine.Result(engine.FinishReason(result.reason), standings)


def view_to_wire(view: engine.View) -> pb.View:
    """Its past is left to the events. A table adds its id, who sits where, and the deadline."""
    message = pb.View(
        phase=pb.PHASE_FINISHED if view.result else pb.PHASE_RACING,
        options=options_to_wire(view.options),
        seats=map(seat_to_wire, view.seats),
        my_seat=view.my_seat,
        hand=enums(view.hand),
        deck_size=view.deck_size,
        discards=enums(view.discards),
        decision=decision_to_wire(view.decision) if view.decision else None,
        result=result_to_wire(view.result) if view.result else None,
    )
    if view.legal_moves:
        message.decision.legal_moves.extend(map(move_to_wire, view.legal_moves))
    return message


def view_from_wire(view: pb.View, events: Iterable[engine.Event]) -> engine.View:
    """The view that a bot takes, from the one that the server sent and the events before it."""
    return engine.View(
        options=options_from_wire(view.options),
        seats=tuple(map(_seat_from_wire, view.seats)),
        deck_size=view.deck_size,
        discards=_cards(view.discards),
        decision=_decision_from_wire(view.decision) if view.HasField("decision") else None,
        result=_result_from_wire(view.result) if view.HasField("result") else None,
        my_seat=view.my_seat if view.HasField("my_seat") else None,
        hand=_cards(view.hand),
        legal_moves=tuple(map(move_from_wire, view.decision.legal_moves)),
        past=tuple(event for event in events if isinstance(event, Sight)),
    )


def event_to_wire(event: engine.Event) -> pb.Event:
    """With nothing hidden, and without the seq, the time and the deadline, which are a table's."""
    match event:
        case engine.DecisionOpened((number, seat, kind, attack, attacker)):
            opened = pb.DecisionOpened(
                number=number, seat=seat, kind=enums(kind), attack=enums(attack), attacker=attacker
            )
            return pb.Event(decision_opened=opened)
        case engine.CardsDrawn(seat, cards):
            drawn = pb.CardsDrawn(seat=seat, count=len(cards), cards=enums(cards))
            return pb.Event(cards_drawn=drawn)
        case engine.CardPlayed(seat, card, target):
            return pb.Event(card_played=pb.CardPlayed(seat=seat, card=enums(card), target=target))
        case engine.CardDiscarded(seat, card):
            return pb.Event(card_discarded=pb.CardDiscarded(seat=seat, card=enums(card)))
        case engine.AttackLanded(seat, card):
            return pb.Event(attack_landed=pb.AttackLanded(seat=seat, card=enums(card)))
        case engine.AttackCountered(seat, card):
            return pb.Event(attack_countered=pb.AttackCountered(seat=seat, card=enums(card)))
        case engine.AttackDropped(seat, card):
            return pb.Event(attack_dropped=pb.AttackDropped(seat=seat, card=enums(card)))
        case engine.DecisionTimedOut(seat):
            return pb.Event(decision_timed_out=pb.DecisionTimedOut(seat=seat))
        case engine.CarRetired(seat, reason):
            return pb.Event(car_retired=pb.CarRetired(seat=seat, reason=enums(reason)))
        case engine.RaceStarted(first_seat):
            return pb.Event(race_started=pb.RaceStarted(first_seat=first_seat))
        case engine.RaceFinished(result):
            return pb.Event(race_finished=pb.RaceFinished(result=result_to_wire(result)))
    raise TypeError(f"not an event of a race: {event!r}")


def event_from_wire(event: pb.Event) -> engine.Event | None:
    """None for an event of the table rather than of the race, such as a seat being taken."""
    kind = event.WhichOneof("kind")
    body: Any = kind and getattr(event, kind)
    match kind:
        case "decision_opened":
            return engine.DecisionOpened(_decision_from_wire(body))
        case "cards_drawn":
            return engine.CardsDrawn(body.seat, _cards(body.cards))
        case "card_played":
            target = body.target if body.HasField("target") else None
            return engine.CardPlayed(body.seat, _CARDS[body.card], target)
        case "card_discarded":
            return engine.CardDiscarded(body.seat, _CARDS[body.card])
        case "attack_landed":
            return engine.AttackLanded(body.seat, _CARDS[body.card])
        case "attack_countered":
            return engine.AttackCountered(body.seat, _CARDS[body.card])
        case "attack_dropped":
            return engine.AttackDropped(body.seat, _CARDS[body.card])
        case "decision_timed_out":
            return engine.DecisionTimedOut(body.seat)
        case "car_retired":
            return engine.CarRetired(body.seat, engine.RetireReason(body.reason))
        case "race_started":
            return engine.RaceStarted(body.first_seat)
        case "race_finished":
            return engine.RaceFinished(_result_from_wire(body.result))
    return None


def race_after(race: engine.Race, first_event: pb.Event, *, timed: bool) -> engine.Race:
    """After the move, timeout or retirement that begins with this event. Raises ValueError."""
    if made := move_in(first_event):
        return race.play(made[1], seat=made[0])
    if first_event.HasField("decision_timed_out"):
        return race.time_out(idle=not timed)
    if first_event.HasField("car_retired"):
        retired = first_event.car_retired
        return race.resign(retired.seat, failed=retired.reason == pb.RETIRE_REASON_FAILED)
    return race


def move_in(first_event: pb.Event) -> tuple[int, engine.Move] | None:
    """The seat and the move of the command that begins with this event, if it was a move.

    Raises ValueError for a card that doesn't exist.
    """
    kind = first_event.WhichOneof("kind")
    body: Any = kind and getattr(first_event, kind)
    match kind:
        case "card_played":
            target = body.target if body.HasField("target") else None
            return body.seat, engine.Move.play(engine.Card(body.card), target)
        case "card_discarded":
            return body.seat, engine.Move.discard(engine.Card(body.card))
        case "attack_countered":
            return body.seat, engine.Move.counter(engine.Card(body.card))
        case "attack_landed":
            return body.seat, engine.Move.accept()
    return None
