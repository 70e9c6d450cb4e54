// facts -> WIDE -> NARROW -> a score, and how it learns (Adam).

#define WIDE 96
#define NARROW 32
#define OWN 0.3f          // the weight of a part that few facts share, so that it learns slowly
#define NEGLIGIBLE 1e-6f  // any larger, and a move that is seldom tried is never tried again
#define MAX_ROWS 4096
#define LANES 16
typedef float Lanes __attribute__((vector_size(4 * LANES)));
typedef union {
  float at[WIDE];
  Lanes lanes[WIDE / LANES];
} Wide;
typedef union {
  float at[NARROW];
  Lanes lanes[NARROW / LANES];
} Narrow;
#define EACH(v, width) _Pragma("GCC unroll 16") FOR(v, width / LANES)

typedef struct {
  Narrow bias, output;
  Wide middle[NARROW], rows[MAX_ROWS];
} Weights;
typedef struct {
  Narrow across[WIDE];  // `middle`, transposed
  Weights weights;
} Network;
typedef struct {
  Network net;
  Weights start, slope, parts, means, squares;
} Learner;

// While it learns, a fact's row is where it started plus a blend of parts: one of its own, and
// others that it shares with like facts. So what is learned about a lead of 100 km carries over to
// a lead of 125.
#define PARTS_PER_ROW 7
typedef struct {
  int key, parts[PARTS_PER_ROW];
  float shares[PARTS_PER_ROW];
} Blend;
static struct {
  int rows, parts;  // how many are in use; number 0 of each stands for none
  Blend blends[MAX_ROWS];
  int16_t part_of[PARTS_PER_ROW][FAMILIES][64], row_of[KEY(FAMILIES, 0, 0, 0)];
} known = {0};

static int part_for(int role, int family, int value) {
  int16_t* part = &known.part_of[role][family][value];
  return *part ? *part : (*part = ++known.parts);
}

static bool names_a_card(int family, int i) {
  return family == F_rival_played ||
         (!i && (family == F_last_discard || family == F_playing || family == F_discarding));
}

static int add_row(int key) {
  int numbers[] = PARTS_OF_KEY(key), family = numbers[0], *values = numbers + 1;
  assert(known.parts + PARTS_PER_ROW < MAX_ROWS - 1);
  Blend* blend = &known.blends[++known.rows];
  *blend = (Blend){.key = key, .parts[6] = ++known.parts, .shares[6] = OWN};
  FOR(i, 3) {
    // One part for the value itself, and one that grows with it.
    int middle = MIDDLES[family][i];
    if (!middle) continue;
    blend->parts[i] = part_for(i, family, values[i]);
    blend->shares[i] = middle > 4 ? OWN : 1;
    if (names_a_card(family, i)) continue;
    // A rival's facts start with its rank, and each rank has its own growth.
    blend->parts[3 + i] = part_for(3 + i, family, i && family >= F_rival_to_go ? values[0] : 0);
    blend->shares[3 + i] = (values[i] - middle) * (middle > 4 ? 3.0f : 1) / middle;
  }
  return known.row_of[key] = known.rows;
}

static int row_for(int key) {
  int row = known.row_of[key];
  return __builtin_expect(!row & (key != 0), 0) ? add_row(key) : row;
}

// One position going through the network. The moves of a turn share most of their facts, so all
// but the first hold only how they differ from it.
typedef struct {
  Wide sum;
  Narrow narrow;
  int more_count, fewer_count;
  int16_t more[MAX_FACTS], fewer[MAX_FACTS];
} Pass;

static float finish_pass(const Network* net, Pass* pass, const Wide* start) {
  const Weights* weights = &net->weights;
  Lanes sum[WIDE / LANES], narrow[4][NARROW / LANES] = {0};  // four sums keep the CPU busy
  EACH(v, WIDE) sum[v] = start->lanes[v];
  FOR(k, pass->more_count)
    EACH(v, WIDE) sum[v] += weights->rows[pass->more[k]].lanes[v];
  FOR(k, pass->fewer_count)
    EACH(v, WIDE) sum[v] -= weights->rows[pass->fewer[k]].lanes[v];
  EACH(v, WIDE) pass->sum.lanes[v] = sum[v];
  Wide wide;
  FOR(i, WIDE) wide.at[i] = MAX(pass->sum.at[i], 0);
  for (int i = 0; i < WIDE; i += 4)
    EACH(k, 4 * LANES)
      EACH(v, NARROW) narrow[k][v] += wide.at[i + k] * net->across[i + k].lanes[v];
  EACH(v, NARROW)
    pass->narrow.lanes[v] =
        weights->bias.lanes[v] + narrow[0][v] + narrow[1][v] + narrow[2][v] + narrow[3][v];
  float score = 0;
  FOR(j, NARROW) score += MAX(pass->narrow.at[j], 0) * weights->output.at[j];
  return score;
}

static void score_all(const Network* net, const Facts* facts, int count, Pass* passes,
                      float* scores) {
  static const Wide ZERO;
  FOR(i, count) {
    Pass* pass = &passes[i];
    int more = 0, fewer = 0;
    for (int from = 0; from < facts->count; from += 64) {
      uint64_t differ = 0;
      for (int k = from; k < MIN(from + 64, facts->count); k++)
        differ |= (uint64_t)(facts[i].keys[k] != (i ? facts->keys[k] : 0)) << (k - from);
      for (; differ; differ &= differ - 1) {
        int k = from + __builtin_ctzll(differ);
        more += (pass->more[more] = row_for(facts[i].keys[k])) != 0;
        if (i) fewer += (pass->fewer[fewer] = known.row_of[facts->keys[k]]) != 0;
      }
    }
    pass->more_count = more, pass->fewer_count = fewer;
    scores[i] = finish_pass(net, pass, i ? &passes->sum : &ZERO);
  }
}

// Adds to the slope of the loss, given how the loss grows with each score.
static void add_slope(Learner* learner, const Pass* passes, int count, const float* errors) {
  const Weights* weights = &learner->net.weights;
  Weights* slope = &learner->slope;
  Lanes shared[WIDE / LANES] = {0};
  for (int i = count - 1; i >= 0; i--) {
    const Pass* pass = &passes[i];
    Lanes blame[WIDE / LANES] = {0};
    if (fabsf(errors[i]) > NEGLIGIBLE) {
      Wide wide, back;
      uint32_t active = 0;
      FOR(k, WIDE) wide.at[k] = MAX(pass->sum.at[k], 0);
      FOR(j, NARROW) active |= (uint32_t)(pass->narrow.at[j] > 0) << j;
      for (; active; active &= active - 1) {
        int j = __builtin_ctz(active);
        float part = errors[i] * weights->output.at[j];
        slope->output.at[j] += errors[i] * pass->narrow.at[j], slope->bias.at[j] += part;
        EACH(v, WIDE) {
          slope->middle[j].lanes[v] += part * wide.lanes[v];
          blame[v] += part * weights->middle[j].lanes[v];
        }
      }
      EACH(v, WIDE) back.lanes[v] = blame[v];
      FOR(k, WIDE) back.at[k] = wide.at[k] > 0 ? back.at[k] : 0;
      EACH(v, WIDE) shared[v] += blame[v] = back.lanes[v];
    } else if (i)
      continue;
    if (!i)
      EACH(v, WIDE) blame[v] = shared[v];
    FOR(k, pass->more_count)
      EACH(v, WIDE) slope->rows[pass->more[k]].lanes[v] += blame[v];
    FOR(k, pass->fewer_count)
      EACH(v, WIDE) slope->rows[pass->fewer[k]].lanes[v] -= blame[v];
  }
}

static void transpose(Network* net) {
  FOR(i, WIDE)
    FOR(j, NARROW) net->across[i].at[j] = net->weights.middle[j].at[i];
}

static void blend_parts(Learner* learner) {
  memcpy(&learner->net.weights, &learner->parts, offsetof(Weights, rows));
  FOR(row, known.rows + 1) {
    const Blend* blend = &known.blends[row];
    Lanes sum[WIDE / LANES];
    EACH(v, WIDE) sum[v] = learner->start.rows[row].lanes[v];
    FOR(k, PARTS_PER_ROW)
      EACH(v, WIDE) sum[v] += blend->shares[k] * learner->parts.rows[blend->parts[k]].lanes[v];
    EACH(v, WIDE) learner->net.weights.rows[row].lanes[v] = sum[v];
  }
  transpose(&learner->net);
}

// Its first 64 units are the given network's. The others start with no say in the score.
static void start_from(Learner* learner, const Network* net) {
  learner->start = net->weights;
  memcpy(&learner->parts, &net->weights, offsetof(Weights, rows));
  FOR(i, WIDE)
    FOR(j, NARROW) learner->parts.middle[j].at[i] = net->across[i].at[j];
  FOR(part, MAX_ROWS)
    for (int i = 64; i < WIDE; i++) learner->parts.rows[part].at[i] = noise(0.03f);
  blend_parts(learner);
}

static void descend(Learner* learner, float rate, float decay) {
  static Weights steps;
  Weights* slope = &learner->slope;
  memcpy(&steps, slope, offsetof(Weights, rows));
  memset(steps.rows, 0, (known.parts + 1) * sizeof(Wide));
  FOR(row, known.rows + 1) {
    const Blend* blend = &known.blends[row];
    Wide own = slope->rows[row];
    FOR(k, PARTS_PER_ROW)
      if (blend->parts[k])
        EACH(v, WIDE) steps.rows[blend->parts[k]].lanes[v] += blend->shares[k] * own.lanes[v];
  }
  memset(slope, 0, offsetof(Weights, rows) + (known.rows + 1) * sizeof(Wide));

  float* restrict weight = (float*)&learner->parts, * restrict step = (float*)&steps;
  float* restrict mean = (float*)&learner->means, * restrict square = (float*)&learner->squares;
  FOR(i, (float*)&learner->parts.rows[known.parts + 1] - weight) {
    mean[i] += 0.1f * (step[i] - mean[i]);
    square[i] += 0.002f * (step[i] * step[i] - square[i]);
    weight[i] -= rate * (mean[i] / (sqrtf(square[i]) + 0.003f) + decay * weight[i]);
  }
  blend_parts(learner);
}

// The weights files' format: on each line a fact or a part of a later layer, and whole numbers.
#define SCALE 256

static void print_fact(int key) {
  int numbers[] = PARTS_OF_KEY(key);
  printf("%s %d %d %d", FAMILY_NAMES[numbers[0]], numbers[1], numbers[2], numbers[3]);
}

static void print_weights(const float* weights, int count) {
  printf(":");
  FOR(i, count) printf(" %ld", lroundf(SCALE * weights[i]));
  printf("\n");
}

static void print_network(const Learner* learner) {
  const Weights* weights = &learner->net.weights;
  for (int row = 1; row <= known.rows; row++) {
    float learned = 0;  // the two networks number their facts together, and each meets only some
    FOR(i, WIDE) learned += learner->squares.rows[known.blends[row].parts[6]].at[i];
    if (learned) print_fact(known.blends[row].key), print_weights(weights->rows[row].at, WIDE);
  }
  FOR(i, WIDE) printf("middle %d 0 0", i), print_weights(learner->net.across[i].at, NARROW);
  printf("bias 0 0 0"), print_weights(weights->bias.at, NARROW);
  printf("output 0 0 0"), print_weights(weights->output.at, NARROW);
}

// A narrower network is padded with zeros.
static void read_network(const char* path, Network* net) {
  FILE* file = fopen(path, "r");
  assert(file);
  Weights* weights = &net->weights;
  char line[8 * WIDE], name[32];
  for (int a, b, c, used; fgets(line, sizeof line, file);) {
    if (sscanf(line, "%31s %d %d %d:%n", name, &a, &b, &c, &used) < 4) continue;
    float* into = !strcmp(name, "bias") ? weights->bias.at : weights->output.at;
    if (!strcmp(name, "middle")) into = net->across[a].at;
    FOR(family, FAMILIES)
      if (!strcmp(name, FAMILY_NAMES[family]))
        into = weights->rows[row_for(KEY(family, a, b, c))].at;
    for (char* rest = line + used; *rest == ' ';) *into++ = strtof(rest, &rest) / SCALE;
  }
  fclose(file);
}
