// Those who race in training: networks, a card counter that follows rules, and rules of thumb.

// The card counter scores a move by a weighted sum of a few terms. It has a set of weights for
// playing each kind of card and another for discarding it, and tunes them as it races.
#define TERMS 10
typedef struct {
  float weights[2][KINDS][TERMS];
} Counter;

typedef struct {
  const Network* net;
  const Counter* counter;
  float urge[KINDS], worth[KINDS], whim;  // its tastes, if it has neither of those
  bool learns;
} Driver;

// The moves of one turn, and what the driver made of each.
typedef struct {
  int count;
  Move moves[MAX_MOVES];
  float scores[MAX_MOVES];
  union {
    Pass passes[MAX_MOVES];
    float terms[MAX_MOVES][TERMS];
  };
} Choice;

// Rules of thumb with tastes of its own, from careful (whim 0) to all but random.
static Driver by_rule_of_thumb(float whim) {
  static const float URGE[KINDS] = {0,  1, 2, 3, 4, 5, 9,  8,  10, 10,
                                    10, 7, 6, 7, 7, 7, 12, 12, 12, 12};
  static const float WORTH[KINDS] = {0, 1, 2, 3, 4, 8, 6,  4,  7,  7,
                                     7, 9, 3, 4, 4, 4, 99, 99, 99, 99};
  Driver driver = {.whim = whim};
  FOR(card, KINDS)
    driver.urge[card] = URGE[card] + noise(2), driver.worth[card] = WORTH[card] + noise(1);
  return driver;
}

static float appeal(const Driver* driver, const Race* race, Move move) {
  int card = move.card, copies = card > ACCIDENT ? race->hands[race->turn][card] : 1;
  if (move.discard) return noise(driver->whim) - 1000 - driver->worth[card] / (copies * copies);
  return noise(driver->whim) + driver->urge[card] -
         (move.target < 0 ? 0 : 0.05f * race->cars[move.target].to_go);
}

static void terms_of(const Outlook* before, const Outlook* o, float* terms) {
  int card = o->move.card, leader = 0;
  FOR(i, o->rival_count)
    if (o->rivals[i].to_go < o->rivals[leader].to_go) leader = i;
  Car car = before->car, rival = before->rivals[o->move.target < 0 ? leader : o->move.target];
  int8_t useful[KINDS];
  useful_cards(before, useful);
  float* term = terms;  // seven for any card, then three for its kind
  *term++ = 1;
  *term++ = MIN(o->hand[card], 2);
  *term++ = o->deck_size / 50.0f - 1;
  *term++ = o->deck_size < 10;
  *term++ = !car.stop;
  *term++ = useful[card] < before->hand[card];
  *term++ = (rival.to_go - car.to_go) / 8.0f;
  if (card <= KM_200) {
    *term++ = car.slowed;
    *term++ = drives_of(o->hand, o->car.to_go).fewest > 0;
    *term++ = car.to_go <= 10;
  } else if (card <= ACCIDENT) {
    *term++ = o->unseen[PROTECTION(card)];
    *term++ = o->unseen[REMEDY(card)] / 3.0f;
    *term++ = (rival.to_go - o->rivals[leader].to_go) / 4.0f;
  } else if (card <= REPAIRS) {
    *term++ = threats(o, card - GO + RED_FLAG) / 2.0f;
    *term++ = o->unseen[card] / 3.0f;
    *term++ = card == GO ? drives_of(o->hand, car.to_go).reach / 6.0f
                         : o->hand[PROTECTION(card - GO + RED_FLAG)] - (card == cure(car));
  } else {
    int attack = card == POLE_POSITION ? RED_FLAG : card - GIANT_TANK + OUT_OF_FUEL;
    *term++ = o->counters && o->unseen[attack];
    *term++ = o->car.stop != car.stop || o->car.slowed != car.slowed;
    *term++ = o->hand[cure(car)] > 0;
  }
}

static void weigh(const Driver* driver, const Race* race, Choice* choice) {
  Outlook o = outlook_of(race, race->turn);
  Facts facts[MAX_MOVES];
  choice->count = candidates(race, &o, choice->moves);
  choice->scores[0] = 0;
  if (choice->count == 1) return;
  FOR(i, choice->count) {
    Move move = choice->moves[i];
    Outlook next = after(o, race, move);
    if (driver->net)
      facts_of(&next, &facts[i]);
    else if (driver->counter) {
      terms_of(&o, &next, choice->terms[i]);
      choice->scores[i] = 0;
      FOR(k, TERMS)
        choice->scores[i] +=
            choice->terms[i][k] * driver->counter->weights[move.discard][ALIKE[move.card]][k];
    } else
      choice->scores[i] = appeal(driver, race, move);
  }
  if (driver->net) score_all(driver->net, facts, choice->count, choice->passes, choice->scores);
}

static Move best_move(const Driver* driver, const Race* race) {
  Choice choice;
  int best = 0;
  weigh(driver, race, &choice);
  FOR(i, choice.count)
    if (choice.scores[i] > choice.scores[best]) best = i;
  return choice.moves[best];
}

// The share of first places of one driver against a table of another, each deal from every seat.
static float share_against(const Driver* own, const Driver* rival, int seats, int races) {
  double total = 0;
  Race dealt = {0};
  FOR(number, races) {
    int seat = number % seats;
    if (!seat) deal(&dealt, seats, seats == 2 ? 1000 : 500, true);
    Race race = dealt;
    while (!race.over) play(&race, best_move(race.turn == seat ? own : rival, &race));
    total += share_of_first(&race, seat);
  }
  return total / races;
}
