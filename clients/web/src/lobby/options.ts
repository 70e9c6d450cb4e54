// What this front-end asks for when it makes a table.
import { durationFromMs } from "@bufbuild/protobuf/wkt";

export const DISTANCES = [500, 700, 1000];
/** Long enough to see what a bot played. */
export const botDelay = durationFromMs(900);
/** For untimed tables with strangers. `grandprix play` asks the same, and so shares our matches. */
export const claimAfter = durationFromMs(60_000);
