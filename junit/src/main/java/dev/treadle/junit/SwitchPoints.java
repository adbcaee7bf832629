package dev.treadle.junit;

import dev.treadle.internal.kit.AccessSite;
import dev.treadle.internal.kit.AccessSite.Kind;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Decides at which accesses to memory one seed switches goroutines. Every added point makes each order of the others
 * less likely, so seeds take turns at how many they use.
 */
final class SwitchPoints {
    /** In the order of the seeds. Each has two in a row, one for each strategy. */
    private enum Density {
        NONE,
        ALL,
        SYNCHRONIZING,
        /** Every access to some of the fields and kinds of object, which finds a race amid much other work. */
        SOME_SUBJECTS
    }

    /** After this many switches a site takes ever fewer, so a loop of n accesses costs about this times ln n steps. */
    private static final int HOT = 16;

    private static final Density[] DENSITIES = Density.values();

    private final Density density;
    private final List<String> packages;
    private final SplittableRandom random;
    private final long salt;
    private final int subjectOdds;

    /** How often each site has been reached, or -1 for one that this seed leaves out. */
    private final IdentityHashMap<AccessSite, long[]> visits = new IdentityHashMap<>();

    SwitchPoints(long seed, List<String> packages, SplittableRandom random) {
        this.density = DENSITIES[Math.floorMod((seed - 1) >> 1, DENSITIES.length)];
        this.packages = packages;
        this.random = random;
        this.salt = random.nextLong();
        this.subjectOdds = 2 << random.nextInt(3);
    }

    /** Tells whether this seed keeps to the switch points of blocking calls. Seed 1, that of a single run, does. */
    boolean isCoarse() {
        return density == Density.NONE;
    }

    boolean switchesAt(AccessSite site) {
        long[] count = visits.computeIfAbsent(site, _ -> new long[] {uses(site) ? 0 : -1});
        return count[0] >= 0 && (++count[0] <= HOT || random.nextLong(count[0]) < HOT);
    }

    private boolean uses(AccessSite site) {
        boolean byDefault = site.inProject() && (packages.isEmpty() || site.kind() != Kind.PLAIN);
        if (!byDefault && !AccessSite.isIn(packages, site.className())) return false;
        return switch (density) {
            case NONE -> false;
            case ALL -> true;
            case SYNCHRONIZING -> site.kind() == Kind.SYNCHRONIZING;
            case SOME_SUBJECTS -> new SplittableRandom(salt + site.subject().hashCode()).nextInt(subjectOdds) == 0;
        };
    }
}
