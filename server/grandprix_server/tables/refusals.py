"""The rules' refusals, in the protocol's words: for a move that was sent, or before it is."""

from collections.abc import Iterator

from grandprix import v1 as pb
from grandprix_engine import IllegalMove, Move, Race, Refusal, View


def reason_for(refusal: Refusal) -> pb.ErrorReason.ValueType:
    return pb.ErrorReason.Value("ERROR_REASON_" + refusal.name)


def unplayable(race: Race, mine: View) -> Iterator[tuple[Move, Refusal]]:
    """On a seat's turn, the plays of its cards that are not legal. The engine is asked each."""
    rivals = [seat for seat in range(len(mine.seats)) if seat != mine.my_seat]
    for card in dict.fromkeys(mine.hand):
        for move in [Move.play(card, it) for it in rivals] if card.is_attack else [Move.play(card)]:
            if move not in mine.legal_moves:
                try:
                    race.play(move)
                except IllegalMove as illegal:
                    yield move, illegal.reason
