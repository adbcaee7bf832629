package dev.treadle.bench;

import java.math.BigDecimal;
import java.util.Optional;

/** What a figure should reach: under {@code treadle run} against Go, and under plain {@code -javaagent} against the JDK. */
record Goal(Kind kind, double limit) {
    private static final int IN_PROGRESS_FOR_EACH_P = 5;

    enum Kind {
        RATIO_AT_MOST,
        RATIO_AT_LEAST,
        EXCESS_AT_MOST,
        FIGURE_AT_MOST
    }

    static Optional<Goal> of(String figure) {
        return Optional.ofNullable(
                switch (figure) {
                    case "pingpong" -> atMost(1.1);
                    case "spsc" -> atMost(0.6);
                    case "mpmc", "spawn" -> atMost(0.4);
                    case "select4" -> atMost(0.9);
                    case "skynet" -> atMost(0.7);
                    case "mutex" -> atMost(0.45);
                    case "rwmutex", "serve-256" -> atMost(1.0);
                    case "timers" -> atMost(0.8);
                    case "memory" -> atMost(0.33);
                    case "serve-1" -> atMost(0.85);
                    case "lateness", "lateness-regex" -> atMost(0.04);
                    case "serve-busy", "serve-busy-regex" -> atMost(0.01);
                    case "loops-mean" -> atMost(1.03);
                    case "loops-worst" -> atMost(1.1);
                    case "start" -> new Goal(Kind.EXCESS_AT_MOST, 120);
                    case "burst-time" -> atMost(1.15);
                    case "burst-at-once" ->
                        new Goal(
                                Kind.FIGURE_AT_MOST,
                                IN_PROGRESS_FOR_EACH_P * Runtime.getRuntime().availableProcessors());
                    case "mixed-short" -> atMost(0.025);
                    case "mixed-long" -> atMost(1.25);
                    case "saturated-long" -> new Goal(Kind.RATIO_AT_LEAST, 0.4);
                    case "saturated-short" -> new Goal(Kind.RATIO_AT_LEAST, 80);
                    default -> figure.startsWith("jdk-sync-") ? atMost(1.1) : null;
                });
    }

    private static Goal atMost(double ratio) {
        return new Goal(Kind.RATIO_AT_MOST, ratio);
    }

    /** Returns the goal, with a verdict if the peers that it is about have run. */
    String judge(Series series, Peer yardstick) {
        Peer subject = yardstick.subject();
        Optional<Estimate> measured = switch (kind) {
            case RATIO_AT_MOST, RATIO_AT_LEAST -> series.ratio(subject, yardstick);
            case EXCESS_AT_MOST -> series.difference(subject, yardstick);
            case FIGURE_AT_MOST -> series.own(subject);
        };
        String number = BigDecimal.valueOf(limit).stripTrailingZeros().toPlainString();
        String goal = switch (kind) {
            case RATIO_AT_MOST -> number;
            case RATIO_AT_LEAST -> "at least " + number;
            case EXCESS_AT_MOST -> number + " more";
            case FIGURE_AT_MOST -> number + " in all";
        };
        return goal + measured.map(estimate -> ": " + verdict(estimate)).orElse("");
    }

    private String verdict(Estimate estimate) {
        String verdict = isMetBy(estimate.median().figure()) ? "met" : "**missed**";
        if (isMetBy(estimate.low()) != isMetBy(estimate.high())) verdict += "?";
        return kind == Kind.EXCESS_AT_MOST ? verdict + " at " + Table.interval(estimate) : verdict;
    }

    private boolean isMetBy(double value) {
        return kind == Kind.RATIO_AT_LEAST ? value >= limit : value <= limit;
    }
}
