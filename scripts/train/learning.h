// Actor and critic. The critic sees every hand, and learns each seat's chance by TD(lambda). The
// actor sees one seat's view, and learns to make the moves after which the critic's chance rose.

#define ACTOR_RATE 0.0003f
#define CRITIC_RATE 0.0008f
#define COUNTER_RATE 0.2f
#define DECAY 0.02f
#define ACTOR_LAMBDA 0.55f  // how far what came later is trusted over the critic's next opinion
#define CRITIC_LAMBDA 0.75f
#define SHARPNESS 20  // turns scores into the log-odds of trying each move
// A move that loses this much of the chance is tried 1/e as often as the best.
#define FIRST_CURIOSITY 0.004f
#define LAST_CURIOSITY 0.001f
#define RACES_PER_STEP 64
#define PAST_SELVES 4

// All that a run has come to, but for `known` and the dice.
static struct {
  int done, saved;
  Learner actor, critic;
  Counter counter;
  Network first, past[PAST_SELVES];
} run;

typedef struct {
  int seat, chosen;
  const Driver* driver;  // none if the seat was only judged, on another's turn
  float chance, odds[MAX_MOVES];
  Pass judged;
  Choice choice;
} Step;

static void judge(const Race* race, int seat, Step* step) {
  Facts facts;
  float score;
  open_facts_of(race, seat, &facts);
  score_all(&run.critic.net, &facts, 1, &step->judged, &score);
  step->seat = seat, step->chance = 1 / (1 + expf(-score)), step->driver = NULL;
}

static Move try_a_move(const Driver* driver, const Race* race, Step* step) {
  Choice* choice = &step->choice;
  float top = -1e9f, sum = 0, luck = roll(1 << 24) / (float)(1 << 24);
  float sharpness = driver->net ? SHARPNESS : 1;
  weigh(step->driver = driver, race, choice);
  FOR(i, choice->count) top = MAX(top, choice->scores[i]);
  FOR(i, choice->count)
    sum += step->odds[i] = expf(MAX(sharpness * (choice->scores[i] - top), -30));
  FOR(i, choice->count) {
    if (luck >= 0) step->chosen = i;
    luck -= step->odds[i] /= sum;
  }
  return choice->moves[step->chosen];
}

// The policy gradient, with a reward for keeping an open mind.
static void reinforce(const Step* step, float gain, float curiosity, float pace) {
  const Choice* choice = &step->choice;
  float entropy = 0, logs[MAX_MOVES], errors[MAX_MOVES], largest = 0;
  FOR(i, choice->count) entropy -= step->odds[i] * (logs[i] = logf(step->odds[i]));
  FOR(i, choice->count) {
    errors[i] = gain * (step->odds[i] - (i == step->chosen)) +
                curiosity * step->odds[i] * (logs[i] + entropy);
    largest = MAX(largest, fabsf(errors[i]));
  }
  if (largest < NEGLIGIBLE) return;
  if (step->driver->net) return add_slope(&run.actor, choice->passes, choice->count, errors);
  FOR(i, choice->count)
    FOR(k, TERMS)
      run.counter.weights[choice->moves[i].discard][ALIKE[choice->moves[i].card]][k] -=
          COUNTER_RATE * pace * errors[i] * choice->terms[i][k];
}

static Driver sparring_partner(void) {
  int pick = roll(20);
  if (pick < 6) return (Driver){.counter = &run.counter, .learns = true};
  if (pick < 13) return (Driver){.net = &run.first};
  if (pick < 16 && run.saved) return (Driver){.net = &run.past[roll(MIN(run.saved, PAST_SELVES))]};
  return by_rule_of_thumb(pick < 19 ? 0.5f : 20);
}

static void deal_any(Race* race, int seats) {
  static const int KM[2][6] = {{500, 700, 1000, 1000, 1000, 1000}, {500, 500, 500, 500, 700, 1000}};
  int km = KM[seats > 2][roll(6)];
  deal(race, seats, km, roll(6) > 0);
}

static void learn_from_a_race(int seats, float curiosity, float pace) {
  static Step steps[2 * 106];
  Step* step = steps;
  Driver drivers[4];
  bool mixed = !roll(3);  // the other races are among actors alone
  int own_seat = roll(seats);
  FOR(seat, seats)
    drivers[seat] = mixed && seat != own_seat ? sparring_partner()
                                              : (Driver){.net = &run.actor.net, .learns = true};
  Race race;
  for (deal_any(&race, seats); !race.over;) {
    const Driver* driver = &drivers[race.turn];
    // `grandprix analyze` asks the critic about the seats that are waiting, too.
    if (race.turn != own_seat && !roll(3)) judge(&race, own_seat, step++);
    if (driver->learns) judge(&race, race.turn, step);
    play(&race, driver->learns ? try_a_move(driver, &race, step++) : best_move(driver, &race));
  }
  float for_actor[4], for_critic[4];  // what each seat's chance turned out to be
  FOR(seat, seats) for_actor[seat] = for_critic[seat] = share_of_first(&race, seat);
  while (step-- > steps) {
    int seat = step->seat;
    float error = step->chance - for_critic[seat], gain = for_actor[seat] - step->chance;
    if (drivers[seat].net) add_slope(&run.critic, &step->judged, 1, &error);
    if (!step->driver) continue;
    if (step->choice.count > 1) reinforce(step, gain, curiosity, pace);
    for_actor[seat] = step->chance + ACTOR_LAMBDA * gain;
    for_critic[seat] = step->chance - CRITIC_LAMBDA * error;
  }
}

static void learn(int seats, int races, int until) {
  while (run.done < until) {
    float left = 1 - (float)++run.done / races;
    float pace = MIN(run.done / 5000.0f, left);  // warm up, then slow to a stop
    learn_from_a_race(seats, LAST_CURIOSITY + (FIRST_CURIOSITY - LAST_CURIOSITY) * left * left,
                      pace);
    if (run.done % RACES_PER_STEP == 0) {
      descend(&run.actor, ACTOR_RATE * pace, DECAY);
      descend(&run.critic, CRITIC_RATE * pace, DECAY);
    }
    if (run.done % MAX(races / 10, 1) == 0) run.past[run.saved++ % PAST_SELVES] = run.actor.net;
  }
}
