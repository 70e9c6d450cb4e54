// The inbox, and the news of the player's other tables.
import { translated } from ".";

export const words = translated(
  {
    races: "Your races",
    noRaces: "You are not in a race.",
    invitations: "Invitations",
    noInvitations: "Nobody has invited you.",
    rematches: "Rematches",
    noRematches: "A rematch is on offer for five minutes after a race.",
    news: "News of your tables",
    lightsOut: "Lights out!",
    started: (rivals: string) => `Your race against ${rivals} has started.`,
    go: "Go there",
  },
  {
    races: "Vos courses",
    noRaces: "Vous n’avez aucune course en cours.",
    invitations: "Invitations",
    noInvitations: "Aucune invitation.",
    rematches: "Revanches",
    noRematches: "La revanche reste possible cinq minutes après une course.",
    news: "Nouvelles de vos tables",
    lightsOut: "C’est parti !",
    started: (rivals) => `Votre course contre ${rivals} a commencé.`,
    go: "Y aller",
  },
);
