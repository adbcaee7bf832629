package dev.treadle.internal.sched;

import java.util.ArrayList;
import java.util.List;

/** The live schedulers, with the counts of those that have ended: in one value, so that sums over both never fall. */
public record Roll(
        List<SchedulerCore> live,
        long goroutinesCreated,
        long threadsCreated,
        long steals,
        long handOffs,
        long preemptions,
        long detaches) {

    Roll with(SchedulerCore started) {
        var all = new ArrayList<>(live);
        all.add(started);
        return new Roll(List.copyOf(all), goroutinesCreated, threadsCreated, steals, handOffs, preemptions, detaches);
    }

    Roll without(SchedulerCore ended, Snapshot last) {
        var rest = new ArrayList<>(live);
        rest.remove(ended);
        return new Roll(
                List.copyOf(rest),
                goroutinesCreated + last.goroutinesCreated(),
                threadsCreated + last.threadsCreated(),
                steals + last.steals(),
                handOffs + last.handOffs(),
                preemptions + last.preemptions(),
                detaches + last.detaches());
    }
}
