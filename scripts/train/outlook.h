// The twin of grandprix_engine/bots/outlook.py and facts.py, which explain each fact.
// The tests hold the two to the same facts.

// Each family of facts, with a middling value for each of its numbers (0 where it has none).
// The rivals' families come last.
// clang-format off
#define NAMES(X) \
  X(unseen_km, 16, 0, 0) X(last_cards, 12, 0, 0) X(held_up, 1, 5, 0) \
  X(deck, 16, 0, 0) X(turn, 1, 1, 2) X(hand, 3, 1, 0) \
  X(to_go, 20, 0, 0) X(car, 1, 1, 1) X(awaiting, 1, 5, 0) \
  X(distance, 2, 1, 1) X(distance_unseen, 2, 2, 0) X(km200, 1, 1, 0) \
  X(reach, 10, 0, 0) X(short_by, 12, 0, 0) X(finish, 2, 1, 1) \
  X(outs, 4, 0, 0) X(lead_with_hand, 20, 0, 0) X(go, 2, 2, 0) \
  X(red_flag, 2, 1, 0) X(slow_zone, 2, 1, 1) X(breakdown, 1, 1, 1) \
  X(red_flags_held, 1, 1, 0) X(slow_zones_held, 1, 1, 3) X(breakdowns_held, 1, 1, 3) \
  X(attacking, 1, 1, 1) X(rival_to_go, 1, 16, 0) X(rival_lead, 1, 12, 0) \
  X(rival_car, 1, 1, 1) X(rival_cure, 1, 1, 4) X(rival_slowed, 1, 3, 0) \
  X(rival_exposed, 1, 2, 1) X(rival_threats, 1, 6, 0) X(rival_cards, 1, 3, 1) \
  X(rival_protections, 1, 1, 1) X(rival_outs, 1, 2, 1)
// clang-format on
#define AS_NUMBER(name, ...) F_##name,
#define AS_TEXT(name, ...) #name,
#define AS_MIDDLES(name, ...) {__VA_ARGS__},
enum { NAMES(AS_NUMBER) FAMILIES };
static const char* FAMILY_NAMES[] = {NAMES(AS_TEXT)};
static const int MIDDLES[][3] = {NAMES(AS_MIDDLES)};

#define MAX_FACTS 80
typedef struct {
  int count, keys[MAX_FACTS];
} Facts;  // a family and three numbers below 64
#define FACT(name, a, b, c) \
  (facts->keys[facts->count++] = F_##name << 18 | (a) << 12 | (b) << 6 | (c))
#define CLAMP(value, limit) (MIN(MAX(value, -(limit)), limit) + (limit))

typedef struct {
  Car car, rivals[3];  // the rivals in order of play
  int rival_count, rival_hands[3], deck_size, attack, victim;
  int8_t hand[KINDS], unseen[KINDS];
  bool counters, plays_again;
} Outlook;

static Outlook outlook_of(const Race* race) {
  int me = race->turn;
  Outlook o = {.car = race->cars[me],
               .rival_count = race->seats - 1,
               .victim = -1,
               .deck_size = race->deck_size,
               .counters = race->counters};
  FOR(i, o.rival_count) {
    o.rivals[i] = race->cars[(me + 1 + i) % race->seats];
    o.rival_hands[i] = race->hand_sizes[(me + 1 + i) % race->seats];
  }
  FOR(card, KINDS) o.unseen[card] = race->hidden[card] - (o.hand[card] = race->hands[me][card]);
  return o;
}

static Outlook after(Outlook o, const Race* race, Move move) {
  o.hand[move.card]--;
  if (move.target >= 0) {
    o.victim = (move.target - race->turn - 1 + race->seats) % race->seats;
    apply(&o.rivals[o.victim], o.attack = move.card);
  } else if (!move.discard) {
    apply(&o.car, move.card);
    o.plays_again = move.card >= POLE_POSITION;
  }
  return o;
}

static int threats(const Outlook* o, Car car, int attack) {
  return PROTECTED(car, attack) ? 0 : o->unseen[attack];
}

static void useful_cards(const Outlook* o, int8_t* useful) {
  Car car = o->car;
  int stops = car.stop != 0;
  memcpy(useful, o->hand, KINDS);
  for (int card = KM_25; card <= KM_200; card++)
    useful[card] = MIN(useful[card], car.to_go / STEPS[card]);
  useful[KM_200] = MIN(useful[KM_200], 2 - car.km200s);
  for (int attack = RED_FLAG; attack <= ACCIDENT; attack++) {
    bool exposed = false;
    FOR(i, o->rival_count) exposed |= !PROTECTED(o->rivals[i], attack);
    if (!exposed) useful[attack] = 0;
    int coming = threats(o, car, attack),
        now = attack == SLOW_ZONE ? car.slowed : car.stop == attack;
    if (attack != SLOW_ZONE) stops += coming;
    if (attack != RED_FLAG) useful[REMEDY(attack)] = MIN(useful[REMEDY(attack)], coming + now);
  }
  useful[GO] = MIN(useful[GO], stops);
}

static int trouble(Car car) {
  return !car.stop ? 0 : car.stop == GO ? 1 : car.stop == RED_FLAG ? 2 : 3;
}

static int whereabouts(const Outlook* o, int protection) {
  return o->car.protections >> protection & 1 ? 3 : o->hand[protection] ? 2 : o->unseen[protection];
}

static void facts_of_the_road(const Outlook* o, const int8_t* held, int leader_to_go,
                              Facts* facts) {
  Car car = o->car;
  uint64_t sums[8] = {1}, any = 0;  // sums[n] has a bit for each distance that n cards make
  int cards = 0, fewest = 0, outs = 0, elsewhere = 0;
  for (int card = KM_25; card <= KM_200; card++)
    FOR(copy, held[card])
      for (int n = ++cards; n; n--) sums[n] |= sums[n - 1] << STEPS[card];
  for (int n = cards; n >= 0; n--) {
    any |= sums[n];
    if (sums[n] >> car.to_go & 1) fewest = n;
  }
  int reach = 63 - __builtin_clzll(any & ((2ull << car.to_go) - 1));
  int km200s = MIN(o->unseen[KM_200], 2 - car.km200s - held[KM_200]);
  for (int card = KM_25; card <= KM_200; card++) {
    if (card < KM_200) {
      FACT(distance, card, MIN(held[card], 3), car.slowed);
      FACT(distance_unseen, card, MIN((o->unseen[card] + 1) / 2, 4), 0);
    }
    if (STEPS[card] <= car.to_go && any >> (car.to_go - STEPS[card]) & 1 &&
        (card < KM_200 || km200s))
      outs += o->unseen[card];
    elsewhere += STEPS[card] * o->unseen[card];
  }
  FACT(km200, held[KM_200], km200s, 0);
  FACT(to_go, car.to_go, 0, 0);
  FACT(reach, MIN(reach, 20), 0, 0);
  FACT(short_by, MIN(car.to_go - reach, 24), 0, 0);
  FACT(lead_with_hand, CLAMP(leader_to_go - car.to_go + reach, 20), 0, 0);
  FACT(unseen_km, MIN(elsewhere / 3, 32), 0, 0);
  if (o->deck_size < 6)
    FACT(last_cards, CLAMP(leader_to_go - car.to_go + reach - elsewhere / o->rival_count, 12), 0,
         0);
  if (car.stop || car.slowed)
    FACT(held_up, car.stop != 0, MIN(car.stop ? reach / 2 : held[KM_25] + 2 * held[KM_50], 10), 0);
  if (fewest)
    FACT(finish, MIN(fewest, 5), car.stop != 0, car.slowed);
  else
    FACT(outs, MIN((outs + 2) / 3, 8), 0, 0);
}

static void facts_of_the_fight(const Outlook* o, const int8_t* held, Facts* facts) {
  Car car = o->car;
  bool cured = car.stop && (held[cure(car)] || (car.stop != GO && held[PROTECTION(car.stop)]));
  int pole = whereabouts(o, POLE_POSITION);
  FACT(car, trouble(car), cured + 2 * (held[GO] > 0),
       car.slowed ? 1 + (held[CLEAR_TRACK] || held[POLE_POSITION]) : 0);
  if (car.stop && !cured) FACT(awaiting, trouble(car) == 3, MIN(o->unseen[cure(car)], 10), 0);
  FACT(go, MIN(held[GO], 4), MIN((o->unseen[GO] + 1) / 2, 5), 0);
  FACT(red_flag, threats(o, car, RED_FLAG), pole, 0);
  FACT(slow_zone, threats(o, car, SLOW_ZONE), pole, MIN(held[CLEAR_TRACK], 2));
  if (held[RED_FLAG]) FACT(red_flags_held, MIN(held[RED_FLAG], 3), o->unseen[POLE_POSITION], 0);
  if (held[SLOW_ZONE])
    FACT(slow_zones_held, MIN(held[SLOW_ZONE], 2), o->unseen[POLE_POSITION],
         o->unseen[CLEAR_TRACK]);
  for (int attack = OUT_OF_FUEL; attack <= ACCIDENT; attack++) {
    int spare = held[REMEDY(attack)] - (car.stop == attack);
    FACT(breakdown, threats(o, car, attack), whereabouts(o, PROTECTION(attack)), MIN(spare, 2) + 1);
    if (held[attack])
      FACT(breakdowns_held, MIN(held[attack], 2), o->unseen[PROTECTION(attack)],
           o->unseen[REMEDY(attack)]);
  }
}

static void facts_of_a_rival(const Outlook* o, const int8_t* held, int i, int rank, Facts* facts) {
  Car car = o->rivals[i];
  int stops = 0, coming = 0;
  for (int attack = RED_FLAG; attack <= ACCIDENT; attack++)
    if (attack != SLOW_ZONE && !PROTECTED(car, attack))
      stops += held[attack], coming += o->unseen[attack];
  bool pole = PROTECTED(car, RED_FLAG);
  FACT(rival_to_go, rank, rank ? (car.to_go + 1) / 2 : car.to_go, 0);
  FACT(rival_lead, rank, CLAMP(o->car.to_go - car.to_go, rank ? 8 : 16), 0);
  FACT(rival_car, rank, trouble(car), i);
  if (car.stop) {
    int cures = o->unseen[cure(car)] + (car.stop != GO ? o->unseen[PROTECTION(car.stop)] : 0);
    FACT(rival_cure, rank, trouble(car) == 3, MIN(cures, 8));
  }
  if (car.slowed) FACT(rival_slowed, rank, o->unseen[CLEAR_TRACK] + o->unseen[POLE_POSITION], 0);
  FACT(rival_exposed, rank, MIN(stops, 4), held[SLOW_ZONE] && !pole);
  FACT(rival_threats, rank, MIN(coming, 12), 0);
  FACT(rival_cards, rank, MIN(o->rival_hands[i], 6), MIN(o->unseen[KM_200], 2 - car.km200s));
  FACT(rival_protections, rank, pole, __builtin_popcount(car.protections) - pole);
  for (int card = KM_25; card <= KM_200; card++)
    if (STEPS[card] == car.to_go && !(card == KM_200 && car.km200s == 2))
      FACT(rival_outs, rank, MIN(o->unseen[card], 5), !car.stop && !(car.slowed && card > KM_50));
  if (o->victim == i)
    FACT(attacking, rank, MIN(o->attack - RED_FLAG, 2),
         o->counters && o->unseen[PROTECTION(o->attack)]);
}

static void facts_of(const Outlook* o, Facts* facts) {
  int8_t held[KINDS];
  int size = 0, useful = 0, leader_to_go = 40;
  useful_cards(o, held);
  FOR(card, KINDS) size += o->hand[card], useful += held[card];
  facts->count = 0;
  FACT(deck, o->deck_size < 12 ? o->deck_size : 9 + o->deck_size / 4, 0, 0);
  FACT(turn, o->plays_again, o->counters,
       o->deck_size < 24 ? o->deck_size % (o->rival_count + 1) : 4);
  FACT(hand, size, MIN(size - useful, 3), 0);
  FOR(i, o->rival_count) {
    int rank = 0, to_go = o->rivals[i].to_go;
    FOR(j, o->rival_count)
      rank += o->rivals[j].to_go < to_go || (o->rivals[j].to_go == to_go && j < i);
    leader_to_go = MIN(leader_to_go, to_go);
    facts_of_a_rival(o, held, i, rank, facts);
  }
  facts_of_the_road(o, held, leader_to_go, facts);
  facts_of_the_fight(o, held, facts);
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
  FOR(card, POLE_POSITION)
    if (o->hand[card]) moves[count++] = (Move){card, -1, true};
  return count;
}
