// The twin of grandprix_engine/bots/facts.py and chances.py, which explain each fact.
// The tests hold the two to the same facts.

// Each family of facts, with a middling value for each of its numbers (0 where it has none).
// The rivals' families come last.
// clang-format off
#define NAMES(X) X(nothing, 0, 0, 0) \
  X(unseen_km, 16, 0, 0) X(last_cards, 12, 0, 0) X(held_up, 1, 5, 0) \
  X(deck, 16, 0, 0) X(turn, 1, 1, 2) X(hand, 3, 1, 0) \
  X(to_go, 20, 0, 0) X(car, 1, 1, 1) X(awaiting, 1, 5, 0) \
  X(distance, 2, 1, 1) X(distance_unseen, 2, 2, 0) X(km200, 1, 1, 0) \
  X(reach, 10, 0, 0) X(short_by, 12, 0, 0) X(finish, 2, 1, 1) \
  X(outs, 4, 0, 0) X(lead_with_hand, 20, 0, 0) X(go, 2, 2, 0) \
  X(red_flag, 2, 1, 0) X(slow_zone, 2, 1, 1) X(breakdown, 1, 1, 1) \
  X(red_flags_held, 1, 1, 0) X(slow_zones_held, 1, 1, 3) X(breakdowns_held, 1, 1, 3) \
  X(attacking, 1, 1, 1) X(spares, 2, 1, 3) X(threats, 7, 1, 0) \
  X(held_back, 1, 4, 0) X(last_discard, 4, 0, 0) X(playing, 4, 1, 1) \
  X(discarding, 4, 1, 1) X(aiming, 1, 1, 3) X(waiting, 1, 0, 0) X(cures_to_draw, 1, 4, 0) \
  X(rival_to_go, 1, 16, 0) X(rival_lead, 1, 12, 0) \
  X(rival_car, 1, 1, 1) X(rival_cure, 1, 1, 4) X(rival_slowed, 1, 3, 0) \
  X(rival_exposed, 1, 2, 1) X(rival_threats, 1, 6, 0) X(rival_cards, 1, 3, 1) \
  X(rival_protections, 1, 1, 1) X(rival_outs, 1, 2, 1) X(rival_played, 1, 4, 0) \
  X(rival_ready, 1, 1, 1) X(rival_reach, 1, 12, 0) X(rival_finish, 1, 2, 0) \
  X(rival_armed, 1, 1, 1) X(rival_answers, 1, 1, 1) X(rival_weak, 1, 1, 1) \
  X(rival_to_draw, 1, 4, 0)
// clang-format on
#define AS_NUMBER(name, ...) F_##name,
#define AS_TEXT(name, ...) #name,
#define AS_MIDDLES(name, ...) {__VA_ARGS__},
enum { NAMES(AS_NUMBER) FAMILIES };
static const char* FAMILY_NAMES[] = {NAMES(AS_TEXT)};
static const int MIDDLES[][3] = {NAMES(AS_MIDDLES)};

// A key is a family and three small numbers. A fact that doesn't hold leaves a 0 in its place,
// so that the facts of two moves can be compared place by place.
#define MAX_FACTS 112
typedef struct {
  int keys[MAX_FACTS];
  long count;
} Facts;
#define KEY(family, a, b, c) ((((family) * 43 + (a)) * 43 + (b)) * 11 + (c))
#define PARTS_OF_KEY(key) {key / 11 / 43 / 43, key / 11 / 43 % 43, key / 11 % 43, key % 11}
#define FACT_IF(holds, name, ...) \
  (facts->keys[facts->count++] = KEY(F_##name, __VA_ARGS__) & -!!(holds))
#define FACT(...) FACT_IF(true, __VA_ARGS__)
#define CLAMP(value, limit) (MIN(MAX(value, -(limit)), limit) + (limit))

// The three breakdowns are alike, so the first stands for them all; and so with their answers.
static const int ALIKE[KINDS] = {0, 1,  2,  3,  4,  5,  6,  7,  8,  8,
                                 8, 11, 12, 13, 13, 13, 16, 17, 17, 17};

static int trouble(Car car) {
  return (car.stop > 0) * (car.stop == GO ? 1 : 2 + (car.stop > RED_FLAG));
}

static int cures(Car car, const int8_t* cards) {
  return cards[cure(car)] + (car.stop && car.stop != GO) * cards[PROTECTION(car.stop)];
}

static int whereabouts(const Outlook* o, int protection) {
  return o->car.protections >> protection & 1 ? 3 : 2 * o->hand[protection] + o->unseen[protection];
}

static int rank_of(const Outlook* o, int i) {
  int rank = 0, to_go = o->rivals[i].to_go;
  FOR(j, o->rival_count) rank += o->rivals[j].to_go < to_go + (j < i);
  return rank;
}

typedef struct {
  uint64_t any;  // a bit for each distance that the cards make
  int reach, fewest;
} Drives;

static Drives drives_of(const int8_t* cards, int to_go) {
  Drives drives = {.any = 1};
  for (int card = KM_25; card <= KM_200; card++) {
    FOR(copy, 2) drives.any |= drives.any << STEPS[card] * (cards[card] > copy);
    FOR(copy, cards[card] - 2) drives.any |= drives.any << STEPS[card];
  }
  drives.reach = 63 - __builtin_clzll(drives.any & ((2ull << to_go) - 1));
  if (drives.reach < to_go) return drives;
  uint64_t sums[8] = {1};  // the same for each number of cards
  for (int card = KM_25, count = 0; card <= KM_200; card++)
    FOR(copy, cards[card])
      for (int n = ++count; n; n--) sums[n] |= sums[n - 1] << STEPS[card];
  while (!(sums[drives.fewest] >> to_go & 1)) drives.fewest++;
  return drives;
}

static void facts_of_the_road(const Outlook* o, const int8_t* held, int leader_to_go,
                              Facts* facts) {
  Car car = o->car;
  Drives drives = drives_of(held, car.to_go);
  int reach = drives.reach, lead = leader_to_go - car.to_go + reach, outs = 0, elsewhere = 0;
  int km200s = MIN(o->unseen[KM_200], 2 - car.km200s - held[KM_200]);
  for (int card = KM_25; card <= KM_200; card++) {
    if (card < KM_200) {
      FACT(distance, card, MIN(held[card], 3), car.slowed);
      FACT(distance_unseen, card, MIN((o->unseen[card] + 1) / 2, 4), 0);
    }
    if (card < KM_200 || km200s)
      outs += (drives.any << STEPS[card] >> car.to_go & 1) * o->unseen[card];
    elsewhere += STEPS[card] * o->unseen[card];
  }
  FACT(km200, held[KM_200], km200s, 0);
  FACT(to_go, car.to_go, 0, 0);
  FACT(reach, MIN(reach, 20), 0, 0);
  FACT(short_by, MIN(car.to_go - reach, 24), 0, 0);
  FACT(lead_with_hand, CLAMP(lead, 20), 0, 0);
  FACT(unseen_km, MIN(elsewhere / 3, 32), 0, 0);
  FACT_IF(o->deck_size < 6, last_cards, CLAMP(lead - elsewhere / o->rival_count, 12), 0, 0);
  FACT_IF(car.stop || car.slowed, held_up, car.stop != 0,
          MIN(car.stop ? reach / 2 : held[KM_25] + 2 * held[KM_50], 10), 0);
  FACT_IF(drives.fewest, finish, MIN(drives.fewest, 5), car.stop != 0, car.slowed);
  FACT_IF(!drives.fewest, outs, MIN((outs + 2) / 3, 8), 0, 0);
}

static void facts_of_the_fight(const Outlook* o, const int8_t* held, Facts* facts) {
  Car car = o->car;
  bool cured = cures(car, held);
  int pole = whereabouts(o, POLE_POSITION), stops = threats(o, RED_FLAG), in_hand = 0;
  FACT(car, trouble(car), cured + 2 * (held[GO] > 0),
       car.slowed * (1 + (held[CLEAR_TRACK] + held[POLE_POSITION] > 0)));
  FACT_IF(car.stop && !cured, awaiting, trouble(car) == 3, MIN(o->unseen[cure(car)], 10), 0);
  FACT(go, MIN(held[GO], 4), MIN((o->unseen[GO] + 1) / 2, 5), 0);
  FACT(red_flag, threats(o, RED_FLAG), pole, 0);
  FACT(slow_zone, threats(o, SLOW_ZONE), pole, MIN(held[CLEAR_TRACK], 2));
  FACT_IF(held[RED_FLAG], red_flags_held, MIN(held[RED_FLAG], 3), o->unseen[POLE_POSITION], 0);
  FACT_IF(held[SLOW_ZONE], slow_zones_held, MIN(held[SLOW_ZONE], 2), o->unseen[POLE_POSITION],
          o->unseen[CLEAR_TRACK]);
  for (int attack = OUT_OF_FUEL; attack <= ACCIDENT; attack++) {
    int spare = held[REMEDY(attack)] - (car.stop == attack), coming = threats(o, attack);
    int protection = PROTECTION(attack), remedies = o->unseen[REMEDY(attack)];
    FACT(breakdown, coming, whereabouts(o, protection), MIN(spare, 2) + 1);
    FACT_IF(held[attack], breakdowns_held, MIN(held[attack], 2), o->unseen[protection], remedies);
    FACT_IF(coming && !held[protection], spares, coming, MIN(spare, 2) + 1, remedies);
    stops += coming;
  }
  FACT(threats, stops, o->was_rolling + 2 * !car.stop, 0);
  for (int card = POLE_POSITION; card < KINDS; card++) in_hand += held[card];
  FACT_IF(in_hand, held_back, MIN(in_hand, 2), MIN((o->deck_size + 1) / 2, 8), 0);
}

static void facts_of_a_rival(const Outlook* o, const int8_t* held, int i, Facts* facts) {
  Car car = o->rivals[i];
  int rank = rank_of(o, i), stops = 0, coming = 0;
  for (int attack = RED_FLAG; attack <= ACCIDENT; attack++) {
    bool exposed = attack != SLOW_ZONE && !PROTECTED(car, attack);
    stops += exposed * held[attack], coming += exposed * o->unseen[attack];
  }
  bool pole = PROTECTED(car, RED_FLAG);
  int last = car.to_go <= 4 ? car.to_go : car.to_go == 8 && car.km200s < 2 ? KM_200 : 0;
  FACT(rival_to_go, rank, rank ? (car.to_go + 1) / 2 : car.to_go, 0);
  FACT(rival_lead, rank, CLAMP(o->car.to_go - car.to_go, rank ? 8 : 16), 0);
  FACT(rival_car, rank, trouble(car), i);
  FACT_IF(car.stop, rival_cure, rank, trouble(car) == 3, MIN(cures(car, o->unseen), 8));
  FACT_IF(car.slowed, rival_slowed, rank, o->unseen[CLEAR_TRACK] + o->unseen[POLE_POSITION], 0);
  FACT(rival_exposed, rank, MIN(stops, 4), held[SLOW_ZONE] && !pole);
  FACT(rival_threats, rank, MIN(coming, 12), 0);
  FACT(rival_cards, rank, MIN(o->rival_hands[i], 6), MIN(o->unseen[KM_200], 2 - car.km200s));
  FACT(rival_protections, rank, pole, __builtin_popcount(car.protections) - pole);
  FACT_IF(last, rival_outs, rank, MIN(o->unseen[last], 5),
          !car.stop && !(car.slowed && last > KM_50));
  FACT(rival_played, rank, ALIKE[o->rival_plays[i]], 0);
}

static void facts_of_the_move(const Outlook* o, Facts* facts) {
  Move move = o->move;
  int left = MIN(o->hand[move.card], 2), victim = MAX(move.target, 0), rank = rank_of(o, victim);
  int attack = move.target >= 0 ? move.card : RED_FLAG, kind = MIN(attack - RED_FLAG, 2);
  FACT_IF(move.card && !move.discard, playing, ALIKE[move.card], left, o->was_rolling);
  FACT_IF(move.discard, discarding, ALIKE[move.card], left, o->was_rolling);
  FACT_IF(move.target >= 0, attacking, rank, kind, o->counters && o->unseen[PROTECTION(attack)]);
  FACT_IF(move.target >= 0, aiming, victim, kind, MIN(o->unseen[REMEDY(attack)], 6));
}

static void facts_of(const Outlook* o, Facts* facts) {
  int8_t held[KINDS];
  int size = 0, useful = 0, leader_to_go = 40, deck = o->deck_size;
  useful_cards(o, held);
  FOR(card, KINDS) size += o->hand[card], useful += held[card];
  facts->count = 0;
  FACT(deck, deck < 12 ? deck : 9 + deck / 4, 0, 0);
  FACT(turn, o->move.card >= POLE_POSITION && !o->move.discard, o->counters,
       deck < 24 ? deck % (o->rival_count + 1) : 4);
  FACT(hand, size, MIN(size - useful, 3), 0);
  FACT(last_discard, ALIKE[o->last_discard], 0, 0);
  FOR(i, o->rival_count) {
    leader_to_go = MIN(leader_to_go, o->rivals[i].to_go);
    facts_of_a_rival(o, held, i, facts);
  }
  facts_of_the_road(o, held, leader_to_go, facts);
  facts_of_the_fight(o, held, facts);
  facts_of_the_move(o, facts);
}

// What the seat sees, and what is in the other hands.
static void open_facts_of(const Race* race, int me, Facts* facts) {
  Outlook o = outlook_of(race, me);
  int8_t deck[KINDS];
  facts_of(&o, facts);
  memcpy(deck, o.unseen, KINDS);
  FOR(i, o.rival_count)
    FOR(card, KINDS) deck[card] -= race->hands[rival_seat(race, me, i)][card];
  FACT(waiting, (me - race->turn + race->seats) % race->seats, 0, 0);
  FACT_IF(o.car.stop && !cures(o.car, o.hand), cures_to_draw, trouble(o.car) == 3,
          MIN(cures(o.car, deck), 8), 0);
  FOR(i, o.rival_count) {
    Car car = o.rivals[i];
    int8_t hand[KINDS];
    memcpy(hand, race->hands[rival_seat(race, me, i)], KINDS);
    hand[KM_200] = MIN(hand[KM_200], 2 - car.km200s);
    Drives drives = drives_of(hand, car.to_go);
    int rank = rank_of(&o, i), armed = 0, deadly = 0, weak = 0, open = 0, protections = 0;
    for (int attack = RED_FLAG; attack <= ACCIDENT; attack++) {
      if (attack == SLOW_ZONE) continue;
      int remedy = REMEDY(attack), protection = PROTECTION(attack);
      int hits = hand[attack] * !(PROTECTED(o.car, attack) | o.hand[protection]);
      bool bare = !(PROTECTED(car, attack) | hand[protection] | hand[remedy]);
      armed += hits, deadly += hits * !o.hand[remedy];
      weak += bare * o.hand[attack], open += bare & (deck[attack] > 0);
      protections += hand[protection];
    }
    bool cured = cures(car, hand), clear = hand[CLEAR_TRACK] + hand[POLE_POSITION];
    FACT(rival_ready, rank, trouble(car), cured + 2 * (hand[GO] > 0));
    FACT(rival_reach, rank, MIN(drives.reach, 24), 0);
    FACT_IF(drives.fewest, rival_finish, rank, MIN(drives.fewest, 5), 0);
    FACT(rival_armed, rank, MIN(armed, 3), MIN(deadly, 2) + 3 * (hand[SLOW_ZONE] > 0));
    FACT(rival_answers, rank, MIN(hand[GO], 3), MIN(protections, 2) + 3 * clear);
    FACT(rival_weak, rank, MIN(weak, 2), open);
    FACT_IF(car.stop && !cured, rival_to_draw, rank, MIN(cures(car, deck), 8), 0);
  }
}
