package dev.treadle.junit;

import com.google.errorprone.annotations.CheckReturnValue;
import dev.treadle.Task;
import dev.treadle.internal.config.Settings;
import dev.treadle.internal.timer.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * Runs a test in a {@link Bubble} under many schedules, and fails with the seed of the first that goes wrong. Each method
 * that sets an option returns a copy, and refuses a bad value at once.
 *
 * {@snippet :
 * new Explorer().seeds(500).run(() -> {
 *     var bank = new Bank();
 *     var other = go(() -> bank.transfer(a, b));
 *     bank.transfer(b, a);
 *     other.join();
 * });
 * }
 */
public final class Explorer {
    static final int SEEDS = 1_000;
    static final long MAX_STEPS = 1_000_000;
    static final long TIME_LIMIT_MILLIS = 10_000;
    static final long PATIENCE_MILLIS = 1_000;
    static final long MAX_STALL_MILLIS = 10;

    private static final Pattern PACKAGE =
            Pattern.compile("(?!java(\\.|$))\\p{javaJavaIdentifierPart}+(\\.\\p{javaJavaIdentifierPart}+)*");

    final Strategy strategy;
    final long maxSteps;
    final long timeLimitNanos;
    final long patienceNanos;
    final long maxStallNanos;
    final List<String> packages;

    private final int seeds;

    /** Creates one that tries the seeds from 1 to 1,000, with {@link Strategy#MIXED}. */
    public Explorer() {
        this(
                SEEDS,
                Strategy.MIXED,
                MAX_STEPS,
                TIME_LIMIT_MILLIS * 1_000_000,
                PATIENCE_MILLIS * 1_000_000,
                MAX_STALL_MILLIS * 1_000_000,
                List.of());
    }

    private Explorer(
            int seeds,
            Strategy strategy,
            long maxSteps,
            long timeLimitNanos,
            long patienceNanos,
            long maxStallNanos,
            List<String> packages) {
        this.seeds = seeds;
        this.strategy = strategy;
        this.maxSteps = maxSteps;
        this.timeLimitNanos = timeLimitNanos;
        this.patienceNanos = patienceNanos;
        this.maxStallNanos = maxStallNanos;
        this.packages = packages;
    }

    /** Tries the seeds from 1 to {@code count}, unless {@code treadle.test.seed} or {@code treadle.test.seeds} is set. */
    @CheckReturnValue
    public Explorer seeds(int count) {
        return new Explorer(
                (int) positive(count, "seeds"),
                strategy,
                maxSteps,
                timeLimitNanos,
                patienceNanos,
                maxStallNanos,
                packages);
    }

    /** Sets how a seed becomes a schedule. */
    @CheckReturnValue
    public Explorer strategy(Strategy chosen) {
        Objects.requireNonNull(chosen, "the strategy is null");
        return new Explorer(seeds, chosen, maxSteps, timeLimitNanos, patienceNanos, maxStallNanos, packages);
    }

    /** Limits the steps of each schedule, by default to a million. */
    @CheckReturnValue
    public Explorer maxSteps(long count) {
        return new Explorer(
                seeds, strategy, positive(count, "maxSteps"), timeLimitNanos, patienceNanos, maxStallNanos, packages);
    }

    /** Limits the real time of each schedule, by default to 10 s. Under a debugger there is no limit. */
    @CheckReturnValue
    public Explorer timeLimit(Duration limit) {
        return new Explorer(
                seeds, strategy, maxSteps, positive(limit, "timeLimit"), patienceNanos, maxStallNanos, packages);
    }

    /** Sets how long a schedule waits, in real time, for real I/O or an outside thread. The default is 1 s. */
    @CheckReturnValue
    public Explorer patience(Duration wait) {
        return new Explorer(
                seeds, strategy, maxSteps, timeLimitNanos, positive(wait, "patience"), maxStallNanos, packages);
    }

    /**
     * Sets how far, in all, a schedule may move the clock while goroutines can still run, so that a short timer overtakes
     * them. The default is 10 ms. With zero, times are as exact as in a single run.
     */
    @CheckReturnValue
    public Explorer maxStall(Duration total) {
        if (Objects.requireNonNull(total, "maxStall is null").isNegative())
            throw new IllegalArgumentException("maxStall must not be negative, but is " + total);
        return new Explorer(seeds, strategy, maxSteps, timeLimitNanos, patienceNanos, Clock.nanos(total), packages);
    }

    /**
     * Names the code under test: these packages and those below them, also in jars. Only there is a goroutine switched
     * at plain fields and arrays. With none, the default, that is all the classes that come from no jar.
     */
    @CheckReturnValue
    public Explorer packages(String... names) {
        for (String name : names) {
            if (!PACKAGE.matcher(Objects.requireNonNull(name, "a package is null"))
                    .matches())
                throw new IllegalArgumentException(
                        "packages takes names such as com.example.shop, and none of the JDK's, but got \"" + name
                                + "\"");
        }
        return new Explorer(seeds, strategy, maxSteps, timeLimitNanos, patienceNanos, maxStallNanos, List.of(names));
    }

    /**
     * Runs the test once for each seed. It should create all that it changes, so that a seed replays by itself.
     *
     * @throws ScheduleFailure for the first seed that fails
     */
    public void run(Task<?> test) {
        chosenSeeds().forEach(seed -> play(seed, test));
    }

    /**
     * Runs the test under one seed, and returns its last 1,000 steps.
     *
     * @throws ScheduleFailure if it fails
     */
    public List<String> replay(long seed, Task<?> test) {
        return play(seed, test).steps();
    }

    LongStream chosenSeeds() {
        Settings settings = Settings.read();
        settings.validate();
        OptionalLong only = settings.testSeed().stream().asLongStream().findAny();
        if (only.isPresent()) return only.stream();
        return LongStream.rangeClosed(1, settings.testSeeds().orElse(seeds));
    }

    private BubbleStage play(long seed, Task<?> test) {
        Objects.requireNonNull(test, "the test is null");
        var stage = new BubbleStage(
                this, seed, "-Dtreadle.test.seed=" + seed + ", or replay(" + seed + ", ...) for run(...)");
        Throwable thrown = stage.playAlone(test::run);
        if (thrown != null) throw stage.explain(thrown);
        return stage;
    }

    static long positive(Duration value, String option) {
        if (Objects.requireNonNull(value, option + " is null").isPositive()) return Clock.nanos(value);
        throw new IllegalArgumentException(option + " must be positive, but is " + value);
    }

    private static long positive(long value, String option) {
        if (value > 0) return value;
        throw new IllegalArgumentException(option + " must be positive, but is " + value);
    }
}
