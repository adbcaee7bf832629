package dev.treadle.internal.sched;
import dev.treadle.internal.sysmon.SchedulerSnapshot;

import java.util.ArrayList;
import java.util.List;

/** The live schedulers, with the counts of those that have ended: in one value, so that sums over both never fall. */
public record SchedulerTotals(
        List<SchedulerCore> live,
        long goroutinesCreated,
        long threadsCreated,
        long steals,
        long handOffs,
        long preemptions,
        long detaches) {

    SchedulerTotals with(SchedulerCore started) {
        var all = new ArrayList<>(live);
        all.add(started);
        return new SchedulerTotals(
                List.copyOf(all), goroutinesCreated, threadsCreated, steals, handOffs, preemptions, detaches);
    }

    SchedulerTotals without(SchedulerCore ended, SchedulerSnapshot last) {
        var rest = new ArrayList<>(live);
        rest.remove(ended);
        return new SchedulerTotals(
                List.copyOf(rest),
                goroutinesCreated + last.goroutinesCreated(),
                threadsCreated + last.threadsCreated(),
                steals + last.steals(),
                handOffs + last.handOffs(),
                preemptions + last.preemptions(),
                detaches + last.detaches());
    }
}
