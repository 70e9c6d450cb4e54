// Learns what a position is worth by TD(lambda), racing against itself and a varied pool.
//
//   self_play train SEATS RACES SEED   prints the network
//   self_play show SEATS RACES SEED    prints races, with the facts of every move weighed
#include <assert.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "race.h"
#include "outlook.h"
#include "network.h"

#define RATE 0.003f
#define LAMBDA 0.85f  // how far a result is trusted over the network's next opinion
#define RACES_PER_STEP 16
#define EXPLORE_ONE_IN 40
#define PAST_SELVES 8
#define MAX_MOVES 32

typedef struct {
  const Network* net;  // without one, it follows the tastes below
  float urge[KINDS], worth[KINDS], whim;
} Driver;

typedef struct {
  Input input;
  float chosen, best;  // the chances after the move made, and after the best one
} Step;

static Network learner, slope, past[PAST_SELVES];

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

static Move follow_tastes(const Driver* driver, const Race* race) {
  Outlook o = outlook_of(race);
  Move moves[MAX_MOVES], best = {0};
  float top = -1e9f;
  int count = candidates(race, &o, moves);
  FOR(i, count) {
    int card = moves[i].card, copies = card > ACCIDENT ? o.hand[card] : 1;
    float appeal = noise(driver->whim);
    if (moves[i].discard)
      appeal -= 1000 + driver->worth[card] / (copies * copies);
    else
      appeal += driver->urge[card] -
                (moves[i].target < 0 ? 0 : 0.05f * race->cars[moves[i].target].to_go);
    if (appeal > top) top = appeal, best = moves[i];
  }
  return best;
}

static Move weigh(const Network* net, const Race* race, bool explore, Step* step) {
  Outlook o = outlook_of(race);
  Move moves[MAX_MOVES];
  int count = candidates(race, &o, moves), forced = explore ? roll(count) : -1, chosen = 0;
  step->best = -1;
  FOR(i, count) {
    Facts facts;
    Activity activity;
    Outlook next = after(o, race, moves[i]);
    facts_of(&next, &facts);
    Input input = input_of(&facts);
    float value = next.car.to_go ? chance(net, &input, &activity) : 1;
    if (explore ? i == forced : value > step->best) {
      chosen = i;
      step->input = input;
      step->chosen = value;
    }
    step->best = MAX(step->best, value);
  }
  return moves[chosen];
}

static Move decide(const Driver* driver, const Race* race, bool explore, Step* step) {
  return driver->net ? weigh(driver->net, race, explore, step) : follow_tastes(driver, race);
}

static void deal_any(Race* race, int seats) {
  static const int KM[2][5] = {{500, 700, 1000, 1000, 1000}, {500, 500, 500, 700, 1000}};
  int km = KM[seats > 2][roll(5)];
  deal(race, seats, km, roll(5) > 0);
}

static void learn_from_a_race(int seats, int past_selves) {
  static Step steps[4][106];
  int counts[4] = {0};
  Driver drivers[4];
  bool mixed = roll(2);  // half of the races are among learners alone
  int own_seat = roll(seats);
  FOR(seat, seats) {
    int pick = seat != own_seat && mixed ? roll(10) : 0;
    if (pick < 2)
      drivers[seat] = (Driver){.net = &learner};
    else if (pick < 5 && past_selves)
      drivers[seat] = (Driver){.net = &past[roll(past_selves)]};
    else
      drivers[seat] = by_rule_of_thumb(pick < 9 ? 0.5f : 20);
  }
  Race race;
  deal_any(&race, seats);
  while (!race.over) {
    const Driver* driver = &drivers[race.turn];
    Step* step = &steps[race.turn][counts[race.turn]++];
    bool explore = driver->net == &learner && !roll(EXPLORE_ONE_IN);
    play(&race, decide(driver, &race, explore, step));
  }
  FOR(seat, seats)
    if (drivers[seat].net == &learner) {
      float target = share_of_first(&race, seat);
      for (int turn = counts[seat] - 1; turn >= 0; turn--) {
        const Step* step = &steps[seat][turn];
        add_slope(&learner, &step->input, step->chosen - target, &slope);
        // What exploring gave away is given back, so that the values are those of the best play.
        target = step->best + LAMBDA * (target - step->chosen);
      }
    }
}

static float share_against_rules_of_thumb(int seats, int races) {
  float total = 0;
  FOR(number, races) {
    Race race;
    Step step;
    Driver own = {.net = &learner}, rival = by_rule_of_thumb(0);
    deal(&race, seats, seats == 2 ? 1000 : 500, true);
    while (!race.over)
      play(&race, decide(race.turn == number % seats ? &own : &rival, &race, false, &step));
    total += share_of_first(&race, number % seats);
  }
  return total / races;
}

static void print_fact(int key) {
  printf("%s %d %d %d", FAMILY_NAMES[key >> 18], key >> 12 & 63, key >> 6 & 63, key & 63);
}

static void print_weights(const float* weights, int count) {
  printf(":");
  FOR(i, count) printf(" %.5f", weights[i]);
  printf("\n");
}

static void train(int seats, int races) {
  int saved = 0;
  randomise(&learner);
  for (int done = 1; done <= races; done++) {
    learn_from_a_race(seats, MIN(saved, PAST_SELVES));
    float pace = MIN(done / 5000.0f, 1 - (float)done / races);  // warm up, then slow to a stop
    if (done % RACES_PER_STEP == 0) descend(&learner, &slope, RATE * pace);
    if (done % MAX(races / 20, 1) == 0) past[saved++ % PAST_SELVES] = learner;
    if (done % 100000 == 0) fprintf(stderr, "%d cars: %d of %d races\n", seats, done, races);
  }
  fprintf(stderr, "%d cars: %.1f%% against rules of thumb\n", seats,
          100 * share_against_rules_of_thumb(seats, MIN(races / 10 + 1, 100000)));
  for (int row = 1; row < row_count; row++)
    print_fact(blends[row].key), print_weights(learner.rows[row].at, WIDE);
  FOR(i, WIDE) printf("middle %d 0 0", i), print_weights(learner.middle[i].at, NARROW);
  printf("bias 0 0 0"), print_weights(learner.bias.at, NARROW);
  printf("output 0 0 0"), print_weights(learner.output.at, NARROW);
}

static void show(int seats) {
  Race race;
  deal_any(&race, seats);
  printf("race %d %d", race.cars[0].to_go * 25, race.counters);
  for (int i = 105; i >= 0; i--) printf(" %d", race.deck[i]);
  Driver driver = by_rule_of_thumb(5);
  while (!race.over) {
    Outlook o = outlook_of(&race);
    Move moves[MAX_MOVES];
    int count = candidates(&race, &o, moves);
    FOR(i, count) {
      Facts facts;
      Outlook next = after(o, &race, moves[i]);
      facts_of(&next, &facts);
      printf("\nweigh %d %d %d", moves[i].discard, moves[i].card, moves[i].target);
      FOR(k, facts.count) printf(","), print_fact(facts.keys[k]);
    }
    Move move = follow_tastes(&driver, &race);
    printf("\nmove %d %d %d", move.discard, move.card, move.target);
    play(&race, move);
  }
  printf("\nshares");
  FOR(seat, seats) printf(" %f", share_of_first(&race, seat));
  printf("\n");
}

int main(int argc, char** argv) {
  assert(argc == 5);
  int seats = atoi(argv[2]), races = atoi(argv[3]);
  dice = strtoull(argv[4], NULL, 10);
  if (!strcmp(argv[1], "train"))
    train(seats, races);
  else
    FOR(number, races) show(seats);
}
