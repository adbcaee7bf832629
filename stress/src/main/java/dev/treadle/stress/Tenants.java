package dev.treadle.stress;

import static dev.treadle.stress.Activity.expect;

import dev.treadle.SchedulingGroup;
import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.GroupStats;
import java.util.Optional;
import java.util.Random;

/** Runs the other activities in scheduling groups, whose weights keep changing. */
final class Tenants {
    private static final int GROUPS = 4;
    /** Some activities end only once another group's have had their turns, so the lightest must not wait for minutes. */
    private static final int[] WEIGHTS = {10, 25, 100, 300};

    private Tenants() {}

    /** Runs an activity in a group, in two nested ones, or in none. */
    static long run(Activity activity, Random random) throws Exception {
        if (random.nextInt(3) == 0) return activity.work.run(random);
        Optional<SchedulingGroup> before = SchedulingGroup.current();
        SchedulingGroup group = SchedulingGroup.named("tenant " + random.nextInt(GROUPS));
        group.setWeight(WEIGHTS[random.nextInt(WEIGHTS.length)]);
        long operations;
        try (var entry = group.enter()) {
            operations = random.nextInt(4) == 0 ? run(activity, random) : activity.work.run(random);
            expect(SchedulingGroup.current().equals(Optional.of(group)), "a goroutine has left its group");
            expect(!entry.cpuTime().isNegative() && !entry.runnableTime().isNegative(), "an entry says " + entry);
        }
        expect(SchedulingGroup.current().equals(before), "a goroutine has not returned to its group");
        return operations;
    }

    /** Tells whether every group is empty, and not overloaded, as they soon must be between two rounds. */
    static boolean areAtRest() {
        for (GroupStats group : Diagnostics.groups()) {
            expect(group.goroutines() >= 0, "a count is wrong in " + group);
            if (group.goroutines() > 0 || group.isOverloaded()) return false;
        }
        return true;
    }
}
