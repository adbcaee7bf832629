package dev.treadle.internal.policy;

import static dev.treadle.internal.policy.Model.ENDLESS;
import static dev.treadle.internal.policy.Model.HEAP;
import static dev.treadle.internal.policy.Model.MILLISECOND;
import static dev.treadle.internal.policy.Model.SECOND;
import static dev.treadle.internal.policy.Model.TICK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.treadle.internal.policy.Model.Work;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What the policy promises, on random workloads in a {@link Model}. Every time here is the model's. */
class PolicyPropertiesTest {
    private static final int SEEDS = Integer.getInteger("seeds", 3);

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "{0} Ps, seed {1}")
    @MethodSource("cases")
    private @interface Property {}

    static Stream<Arguments> cases() {
        return Stream.of(1, 2, 3, 4, 8)
                .flatMap(ps -> IntStream.range(0, SEEDS).mapToObj(seed -> Arguments.of(ps, 100L * seed + ps)));
    }

    private static List<Work> times(int count, Supplier<Work> start) {
        return Stream.generate(start).limit(count).toList();
    }

    /** Runs the model on, and returns the time that each of these gets meanwhile. */
    private static LongSummaryStatistics gains(Model model, List<Work> works, long nanos) {
        long[] before = works.stream().mapToLong(work -> work.ran).toArray();
        model.runFor(nanos);
        return IntStream.range(0, before.length)
                .mapToLong(i -> works.get(i).ran - before[i])
                .summaryStatistics();
    }

    private static double partOfAllProcessors(Model model, List<Work> works) {
        return gains(model, works, 2 * SECOND).getSum() / (2.0 * SECOND * model.processors);
    }

    /** Starts endless loops, and runs until all are on the second level. */
    private static List<Work> settledLoops(Model model, SplittableRandom random) {
        List<Work> loops = times(model.processors * random.nextInt(2, 6), () -> model.start(ENDLESS));
        model.runFor(6 * SECOND);
        assertThat(loops).allMatch(loop -> loop.demoted);
        return loops;
    }

    /** Starts loops, jobs and short work over two seconds, some of them holding locks, perhaps beside a flood. */
    private static List<Work> anyMix(Model model, SplittableRandom random, long mostBytes) {
        if (random.nextBoolean()) model.flood();
        var all = new ArrayList<Work>();
        for (int i = random.nextInt(6, 16) + model.processors; i > 0; i--) {
            long length = switch (random.nextInt(3)) {
                case 0 -> ENDLESS;
                case 1 -> random.nextLong(3, 300) * MILLISECOND;
                default -> TICK;
            };
            Work work = random.nextInt(4) == 0
                    ? model.wake(length)
                    : model.start(length, random.nextLong(mostBytes / 2, mostBytes + 1));
            if (random.nextInt(5) == 0) model.awaitLockOf(work);
            all.add(work);
            if (random.nextInt(4) == 0) model.runFor(random.nextLong(400 * MILLISECOND));
        }
        return all;
    }

    private static void assertAllProgress(Model model, List<Work> all, long window) {
        List<Work> loops = all.stream().filter(work -> work.length == ENDLESS).toList();
        assertThat(gains(model, loops, window).getMin()).isPositive();
    }

    @Property
    void nothingStarves(int processors, long seed) {
        var model = new Model(processors);
        List<Work> all = anyMix(model, new SplittableRandom(seed), 0);
        model.runFor(30 * SECOND);
        assertThat(all).allMatch(work -> work.length == ENDLESS || work.hasEnded());
        assertAllProgress(model, all, 2 * SECOND);
    }

    @Property
    void nothingStarvesUnderGosPolicy(int processors, long seed) {
        var model = new Model(new RoundRobinPolicy<>(), processors);
        var random = new SplittableRandom(seed);
        List<Work> loops = times(processors * random.nextInt(2, 6), () -> model.start(ENDLESS));
        model.runFor(SECOND);
        LongSummaryStatistics gains = gains(model, loops, SECOND);
        assertThat(gains.getMax() - gains.getMin()).isLessThanOrEqualTo(2 * Policy.SLICE_NANOS);
    }

    /** One goroutine starts each second, and one waiting job gets a turn. */
    @Property
    void nothingStarvesWhileLoopsKeepMuchOfTheHeap(int processors, long seed) {
        var model = new Model(processors);
        var random = new SplittableRandom(seed);
        var all = new ArrayList<>(times(processors + 2, () -> model.start(ENDLESS, HEAP / 2 / (processors + 2))));
        all.addAll(anyMix(model, random, HEAP / 50));
        model.runFor((all.size() + 5) * SECOND);
        assertThat(model.policy.savesMemory()).isTrue();
        assertThat(all).allMatch(work -> work.ran > 0 && (work.length > TICK || work.hasEnded()));
        assertAllProgress(model, all, (all.size() + 1) * SECOND);
        Work woken = model.wake(TICK);
        model.runFor(2 * SECOND);
        assertThat(woken.hasEnded()).isTrue();
    }

    @Property
    void shortWorkWaitsForLittleBesideLoops(int processors, long seed) {
        var model = new Model(processors);
        var random = new SplittableRandom(seed);
        List<Work> loops = settledLoops(model, random);
        if (random.nextBoolean()) model.awaitLockOf(loops.getFirst());
        for (int i = 0; i < 100; i++) {
            Work work = random.nextBoolean() ? model.start(TICK) : model.wake(TICK);
            model.runFor(random.nextLong(4, 30) * MILLISECOND);
            assertThat(work.startedAt - work.queuedAt).isBetween(0L, 3 * MILLISECOND);
        }
    }

    @Property
    void shortAndLongWorkHaveHalfEach(int processors, long seed) {
        var model = new Model(processors);
        List<Work> loops = settledLoops(model, new SplittableRandom(seed));
        model.flood();
        assertThat(partOfAllProcessors(model, loops)).isCloseTo(0.5, within(0.02));
        assertThat(model.floodTime / (2.0 * SECOND * processors)).isCloseTo(0.5, within(0.02));
    }

    @Property
    void theSecondLevelHasAQuarterOfLongWorksTime(int processors, long seed) {
        var model = new Model(processors);
        var random = new SplittableRandom(seed);
        List<Work> loops = settledLoops(model, random);
        boolean flooded = random.nextBoolean();
        if (flooded) model.flood();
        times(400 * processors, () -> model.start(random.nextLong(10, 40) * MILLISECOND));
        model.runFor(SECOND);
        assertThat(partOfAllProcessors(model, loops) / (flooded ? 0.5 : 1)).isCloseTo(0.25, within(0.03));
    }

    @Property
    void holdersOfWantedLocksHaveHalfOfLongWorksTime(int processors, long seed) {
        var model = new Model(processors);
        List<Work> loops = settledLoops(model, new SplittableRandom(seed));
        List<Work> holders = loops.subList(0, processors);
        holders.forEach(model::awaitLockOf);
        // Between two favours a holder is a job like any other.
        assertThat(partOfAllProcessors(model, holders)).isBetween(0.45, 0.6);
    }

    @Property
    void aBurstOfEqualJobsEndsInOrderWithFewInProgress(int processors, long seed) {
        var model = new Model(processors);
        var random = new SplittableRandom(seed);
        long length = random.nextLong(10, 90) * MILLISECOND;
        List<Work> jobs = times(40 * processors, () -> model.start(length));
        model.runFor(41 * length);
        assertThat(jobs).allMatch(Work::hasEnded);
        for (int i = 0; i < jobs.size(); i++) {
            // Running each to its end would give (i / processors + 1) * length.
            assertThat(jobs.get(i).endedAt).isLessThanOrEqualTo((i / processors + 1) * length + 25 * MILLISECOND);
            if (i >= processors) assertThat(jobs.get(i).endedAt).isGreaterThan(jobs.get(i - processors).endedAt);
        }
        assertThat(model.mostInProgress).isLessThanOrEqualTo(4 * processors + 1);
    }

    @Property
    void shortWorkBehindABurstDoesNotWaitForIt(int processors, long seed) {
        var model = new Model(processors);
        long length = new SplittableRandom(seed).nextLong(30, 90) * MILLISECOND;
        var _ = times(40 * processors, () -> model.start(length));
        Work last = model.start(MILLISECOND / 10);
        model.runFor(200 * MILLISECOND);
        assertThat(last.hasEnded()).isTrue();
    }

    @Property
    void untilSuspensionIsReadyABatchIsHeldEvenAfterShortWork(int processors, long seed) {
        var model = new Model(processors);
        model.policy.setSuspensionPending(true);
        times(processors, () -> model.start(ENDLESS));
        for (int i = 0; i < 30; i++) {
            model.runFor(5 * MILLISECOND);
            model.start(TICK);
        }
        model.runFor(5 * MILLISECOND);
        List<Work> batch = times(processors * new SplittableRandom(seed).nextInt(10, 20), () -> model.start(ENDLESS));
        for (int i = 0; i < 300; i++) {
            model.policy.setSuspensionPending(true);
            model.runFor(MILLISECOND);
        }
        assertThat(batch.stream().filter(job -> job.ran > 0).count()).isBetween(1L, processors + 2L);
    }

    @Property
    void untilSuspensionIsReadyFewerJobsAreTried(int processors, long seed) {
        var model = new Model(processors);
        model.policy.setSuspensionPending(true);
        List<Work> loops = times(processors * new SplittableRandom(seed).nextInt(5, 10), () -> model.start(ENDLESS));
        model.runFor(400 * MILLISECOND);
        // Those that start together are found to be long together.
        assertThat(model.mostInProgress).isBetween(processors + 1, 2 * processors);
        model.policy.setSuspensionPending(false);
        model.runFor(2 * SECOND);
        assertThat(loops).allMatch(loop -> loop.ran > 0);
    }

    @Property
    void jobsThatEndWithinASliceAreLeftAloneUntilALongerOneComes(int processors, long seed) {
        var model = new Model(processors);
        long length = new SplittableRandom(seed).nextLong(3, 10) * MILLISECOND;
        List<Work> jobs = times(100 * processors, () -> model.wake(length));
        model.runFor(50 * length); // Those that became jobs before the first had ended still give way.
        int before = model.preemptions;
        model.runFor(51 * length);
        assertThat(jobs).allMatch(Work::hasEnded);
        assertThat(model.preemptions).isEqualTo(before);
        times(processors, () -> model.start(ENDLESS));
        model.runFor(3 * Policy.SLICE_NANOS);
        assertThat(model.policy.thresholdNanos()).isEqualTo(2 * MILLISECOND);
    }

    /** Nothing has ended yet, so at first they look like endless loops. */
    @Property
    void fewOfABurstOfSlowJobsAreInProgress(int processors, long seed) {
        var model = new Model(processors);
        long length = new SplittableRandom(seed).nextLong(150, 400) * MILLISECOND;
        List<Work> jobs = times(40 * processors, () -> model.start(length));
        model.runFor(41 * length);
        assertThat(jobs).allMatch(Work::hasEnded);
        assertThat(model.mostInProgress).isLessThanOrEqualTo(4 * processors + 16);
    }

    @Property
    void aBurstWithBuffersFitsAHeapThatHoldsThreeForEachP(int processors, long seed) {
        var model = new Model(processors);
        long length = new SplittableRandom(seed).nextLong(20, 800) * MILLISECOND;
        List<Work> jobs = times(20 * processors, () -> model.start(length, HEAP / (3L * processors)));
        model.runFor(21 * length);
        assertThat(jobs).allMatch(Work::hasEnded);
        assertThat(model.mostBytes).isLessThanOrEqualTo(HEAP);
    }

    @Property
    void twoHundredLoopsBeginInTwoSecondsAndShareEvenlyFromTheFifth(int processors, long seed) {
        var model = new Model(processors);
        var random = new SplittableRandom(seed);
        var loops = new ArrayList<Work>();
        while (loops.size() < 200) {
            loops.add(model.start(ENDLESS));
            if (random.nextInt(20) == 0) model.tick();
        }
        model.runFor(2 * SECOND - model.now);
        assertThat(loops).allMatch(loop -> loop.ran > 0);
        model.runFor(3 * SECOND);
        LongSummaryStatistics gains = gains(model, loops, 10 * SECOND);
        assertThat(3 * gains.getMin()).isGreaterThanOrEqualTo(2 * gains.getMax());
    }

    /** A second has 4,000 rounds. In it each P may change 250 times for short work, 333 for locks and 100 for turns. */
    @Property
    void noTwoRulesUndoEachOther(int processors, long seed) {
        for (long mostBytes : new long[] {0, HEAP / 10}) {
            var model = new Model(processors);
            anyMix(model, new SplittableRandom(seed), mostBytes);
            for (int second = 0; second < 10; second++) {
                int before = model.preemptions;
                int futileBefore = model.futilePreemptions;
                model.runFor(SECOND);
                assertThat(model.preemptions - before).isLessThanOrEqualTo(700 * processors);
                assertThat(model.futilePreemptions - futileBefore).isLessThanOrEqualTo(100 * processors);
            }
        }
    }
}
