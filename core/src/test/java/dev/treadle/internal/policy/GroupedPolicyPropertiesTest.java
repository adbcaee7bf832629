package dev.treadle.internal.policy;

import static dev.treadle.internal.policy.Model.ENDLESS;
import static dev.treadle.internal.policy.Model.MILLISECOND;
import static dev.treadle.internal.policy.Model.SECOND;
import static dev.treadle.internal.policy.Model.TICK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.treadle.internal.policy.GroupModel.Request;
import dev.treadle.internal.policy.GroupModel.Tenant;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What weights promise, on random workloads in a {@link GroupModel}. Every time here is the model's. */
class GroupedPolicyPropertiesTest {
    private static final int SEEDS = Integer.getInteger("seeds", 2);

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "{0} Ps, responsive {1}, seed {2}")
    @MethodSource("cases")
    private @interface Property {}

    private enum Load {
        SHORT,
        LONG,
        LOOPS,
        MIXED
    }

    static Stream<Arguments> cases() {
        return Stream.of(1, 2, 5)
                .flatMap(ps ->
                        IntStream.range(0, SEEDS).mapToObj(seed -> Arguments.of(ps, seed % 2 == 0, 100L * seed + ps)));
    }

    private static GroupModel model(int processors, boolean responsive) {
        return new GroupModel(responsive ? new ResponsivePolicy<>() : new RoundRobinPolicy<>(), processors);
    }

    /** Gives it work for every P, in few goroutines or in many. */
    private static Tenant load(GroupModel model, Tenant tenant, Load load, SplittableRandom random) {
        int count = random.nextBoolean() ? model.processors + 1 : 200;
        return tenant.keepBusy(count, () -> switch (load) {
            case SHORT -> TICK * random.nextInt(1, 4);
            case LONG -> MILLISECOND * random.nextInt(5, 80);
            case LOOPS -> ENDLESS;
            case MIXED -> random.nextInt(20) == 0 ? MILLISECOND * random.nextInt(2, 40) : TICK;
        });
    }

    private static Tenant anyLoad(GroupModel model, Tenant tenant, SplittableRandom random) {
        return load(model, tenant, Load.values()[random.nextInt(Load.values().length)], random);
    }

    /** Runs the model on, and returns the part of all Ps that each of these gets meanwhile. */
    private static double[] shares(GroupModel model, long nanos, Tenant... tenants) {
        long[] before = Arrays.stream(tenants).mapToLong(tenant -> tenant.cpu).toArray();
        model.runFor(nanos);
        return IntStream.range(0, tenants.length)
                .mapToDouble(i -> (double) (tenants[i].cpu - before[i]) / nanos / model.processors)
                .toArray();
    }

    @Property
    void threeAndOneSplitThePsWhateverTheirWork(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        for (Load ofHeavy : Load.values()) {
            for (Load ofLight : Load.values()) {
                GroupModel model = model(processors, responsive);
                Tenant heavy = load(model, model.group(300), ofHeavy, random);
                Tenant light = load(model, random.nextBoolean() ? model.root : model.group(100), ofLight, random);
                model.runFor(SECOND / 10);
                double[] shares = shares(model, SECOND, heavy, light);
                assertThat(shares[0] / shares[1])
                        .as("%s against %s", ofHeavy, ofLight)
                        .isCloseTo(3, withinPercentage(10));
                assertThat(shares[0] + shares[1]).as("no P idles").isGreaterThan(0.999);
            }
        }
    }

    @Property
    void eachOfManyGroupsGetsItsShare(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        Tenant[] all = Stream.generate(() -> anyLoad(model, model.group(random.nextInt(20, 400)), random))
                .limit(random.nextInt(3, 9))
                .toArray(Tenant[]::new);
        double total = Arrays.stream(all).mapToInt(tenant -> tenant.weight).sum();
        model.runFor(SECOND);
        double[] shares = shares(model, 10 * SECOND, all);
        for (int i = 0; i < all.length; i++)
            assertThat(shares[i]).isCloseTo(all[i].weight / total, withinPercentage(10));
    }

    @Property
    void nothingStarves(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        anyLoad(model, model.group(100), random);
        List<Request> works = new ArrayList<>();
        for (int groups = 0; groups < 3; groups++) {
            Tenant tenant = model.group(random.nextInt(5, 50));
            for (int i = 0; i < 12; i++) {
                works.add(tenant.start(List.of(TICK, 10 * MILLISECOND, ENDLESS).get(random.nextInt(3))));
                model.runFor(random.nextLong(5 * MILLISECOND));
            }
        }
        for (long end = 300 * SECOND; model.now < end && !works.isEmpty(); model.runFor(SECOND))
            works.removeIf(work -> work.ran >= Math.min(work.length, 20 * MILLISECOND));
        assertThat(works).isEmpty();
    }

    @Property
    void neitherShortNorLongWorkStarvesTheOtherInsideAGroup(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        if (random.nextBoolean()) anyLoad(model, model.group(100), random);
        Tenant tenant = model.group(100);
        List<Request> loops = Stream.generate(() -> tenant.start(ENDLESS))
                .limit(4L * processors)
                .toList();
        model.runFor(8 * SECOND);
        Request late = tenant.start(TICK);
        model.runFor(SECOND);
        assertThat(late.ran).isEqualTo(TICK);
        load(model, tenant, Load.SHORT, random);
        loops.forEach(loop -> loop.ran = 0);
        model.runFor(3 * SECOND);
        assertThat(loops).allMatch(loop -> loop.ran > 0);
    }

    @Property
    void aLightGroupHasAllThatIsIdleAndOwesNothingForIt(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        Tenant early = anyLoad(model, model.group(1), random);
        assertThat(shares(model, 3 * SECOND, early)[0]).isEqualTo(1);
        Tenant late = anyLoad(model, model.group(1), random);
        assertThat(shares(model, SECOND / 2, early, late)[0]).isCloseTo(0.5, withinPercentage(10));
    }

    @Property
    void anIdleGroupSavesNothingUp(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        anyLoad(model, model.group(100), random);
        Tenant sleeper = model.group(100);
        for (int i = 0; i < 100; i++) {
            if (seed % 2 == 0 || i == 0) sleeper.start(TICK);
            model.runFor(50 * MILLISECOND);
        }
        anyLoad(model, sleeper, random);
        assertThat(shares(model, SECOND / 2, sleeper)[0]).isCloseTo(0.5, withinPercentage(10));
    }

    @Property
    void aWaitingLightGroupGivesANewcomerNoHeadStart(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        load(model, model.group(1), Load.LOOPS, random);
        model.runFor(SECOND / 10);
        Tenant incumbent = anyLoad(model, model.group(1000), random);
        model.runFor(random.nextLong(SECOND / 2, SECOND));
        anyLoad(model, model.group(1000), random);
        assertThat(shares(model, SECOND / 2, incumbent)[0]).isCloseTo(0.5, withinPercentage(10));
    }

    @Property
    void aFloodDoesNotDelayAnotherGroupsShortWork(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        anyLoad(model, model.group(100), random);
        Tenant probes = model.group(1000);
        for (int i = 0; i < 100; i++) {
            model.runFor(random.nextLong(5 * MILLISECOND, 20 * MILLISECOND));
            Request probe = probes.start(TICK);
            model.runFor(2 * MILLISECOND);
            assertThat(probe.ran).as("probe %d", i).isPositive();
        }
    }

    @Property
    void aNewWeightTakesEffectAtOnce(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        Tenant raised = load(model, model.group(1), Load.LOOPS, random);
        model.runFor(SECOND / 10);
        anyLoad(model, model.group(10_000), random);
        model.runFor(SECOND / 10);
        raised.weight = 10_000;
        assertThat(shares(model, SECOND / 2, raised)[0]).isCloseTo(0.5, withinPercentage(10));
    }

    @Property
    void aLightHolderRunsOnItsHeavyWaitersShare(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        Request holder = model.group(1).start(100 * MILLISECOND);
        anyLoad(model, model.group(1000), random);
        model.runFor(SECOND);
        assertThat(holder.ran).isBetween(TICK, 50 * MILLISECOND);
        model.awaitLockOf(holder, model.group(1000));
        model.runFor(SECOND / 2);
        assertThat(holder.ran).isEqualTo(holder.length);
    }

    @Property
    void lightGroupsThatShareALockGetNoMoreThanTheirShares(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        model.awaitLockOf(model.group(10).start(ENDLESS), model.group(10));
        Tenant heavy = anyLoad(model, model.group(980), random);
        model.runFor(SECOND);
        assertThat(shares(model, 2 * SECOND, heavy)[0]).isGreaterThan(0.95);
    }

    @Property
    void aStandingWaitIsOverloadAndABurstIsNot(int processors, boolean responsive, long seed) {
        var random = new SplittableRandom(seed);
        GroupModel model = model(processors, responsive);
        Tenant tenant = model.group(100);
        for (int i = 0; i < 200 * processors; i++) tenant.start(TICK);
        for (int i = 0; i < 1000; i++) {
            model.tick();
            assertThat(tenant.isOverloaded).isFalse();
        }
        long length = random.nextBoolean() ? TICK : 10 * MILLISECOND;
        tenant.keepBusy(50 * processors, () -> length);
        model.runFor(SECOND / 2);
        assertThat(tenant.isOverloaded).isTrue();
        tenant.replaceNoMore();
        model.runFor(SECOND);
        assertThat(tenant.isOverloaded).isFalse();
    }
}
