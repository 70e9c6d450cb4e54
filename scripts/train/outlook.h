// The twin of grandprix_engine/bots/outlook.py. The tests hold the two to the same moves and facts.

typedef struct {
  Car car, rivals[3];  // the rivals in order of play
  int rival_count, rival_hands[3], rival_plays[3], deck_size, last_discard;
  int8_t hand[KINDS], unseen[KINDS];
  bool counters, was_rolling;
  Move move;  // the one that led here, if any, with its target as a place in `rivals`
} Outlook;

static int rival_seat(const Race* race, int me, int order) {
  int seat = me + 1 + order;
  return seat < race->seats ? seat : seat - race->seats;
}

static Outlook outlook_of(const Race* race, int me) {
  Outlook o = {.car = race->cars[me],
               .rival_count = race->seats - 1,
               .deck_size = race->deck_size,
               .last_discard = race->last_discard,
               .counters = race->counters,
               .was_rolling = !race->cars[me].stop,
               .move.target = -1};
  FOR(i, o.rival_count) {
    int seat = rival_seat(race, me, i);
    o.rivals[i] = race->cars[seat];
    o.rival_hands[i] = race->hand_sizes[seat];
    o.rival_plays[i] = race->last_played[seat];
  }
  FOR(card, KINDS) o.unseen[card] = race->hidden[card] - (o.hand[card] = race->hands[me][card]);
  return o;
}

static Outlook after(Outlook o, const Race* race, Move move) {
  o.hand[move.card]--;
  o.move = move;
  if (move.target >= 0) {
    o.move.target = (move.target - race->turn - 1 + race->seats) % race->seats;
    apply(&o.rivals[o.move.target], move.card);
  } else if (!move.discard)
    apply(&o.car, move.card);
  return o;
}

static int threats(const Outlook* o, int attack) {
  return PROTECTED(o->car, attack) ? 0 : o->unseen[attack];
}

static void useful_cards(const Outlook* o, int8_t* useful) {
  Car car = o->car;
  int stops = car.stop != 0;
  uint32_t common = -1;  // the protections that every rival has
  FOR(i, o->rival_count) common &= o->rivals[i].protections;
  memcpy(useful, o->hand, KINDS);
  for (int card = KM_25; card <= KM_200; card++)
    useful[card] = MIN(useful[card], car.to_go / STEPS[card]);
  useful[KM_200] = MIN(useful[KM_200], 2 - car.km200s);
  for (int attack = RED_FLAG; attack <= ACCIDENT; attack++) {
    if (common >> PROTECTION(attack) & 1) useful[attack] = 0;
    int coming = threats(o, attack), now = attack == SLOW_ZONE ? car.slowed : car.stop == attack;
    if (attack != SLOW_ZONE) stops += coming;
    if (attack != RED_FLAG) useful[REMEDY(attack)] = MIN(useful[REMEDY(attack)], coming + now);
  }
  useful[GO] = MIN(useful[GO], stops);
}

// The moves worth weighing: a win alone, or else the plays and the discards that aren't plainly
// worse.
static int candidates(const Race* race, const Outlook* o, Move* moves) {
  int8_t useful[KINDS];
  int count = legal_plays(race, moves);
  FOR(i, count)
    if (STEPS[moves[i].card] == o->car.to_go) return moves[0] = moves[i], 1;
  useful_cards(o, useful);
  FOR(card, KINDS)
    if (useful[card] < o->hand[card]) return moves[count] = (Move){card, -1, true}, count + 1;
  FOR(card, POLE_POSITION) moves[count] = (Move){card, -1, true}, count += o->hand[card] > 0;
  return count;
}
