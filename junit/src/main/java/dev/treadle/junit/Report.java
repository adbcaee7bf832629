package dev.treadle.junit;

import dev.treadle.internal.diag.dump.GoroutineDump;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.diag.dump.GoroutineSnapshot;
import dev.treadle.junit.Schedule.Problem;
import dev.treadle.junit.ScheduleFailure.Kind;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts a bubble's failure into words. */
final class Report {
    private static final int GOROUTINES_SHOWN = 20;
    private static final int STEPS_SHOWN = 25;

    /** An exception that ended a goroutine. */
    record Uncaught(String goroutine, Throwable failure) {
        String text() {
            return "Uncaught in " + goroutine + ": " + failure;
        }
    }

    private final BubbleCarrier carrier;
    private final long seed;
    private final Strategy strategy;
    private final @Nullable String replay;

    Report(BubbleCarrier carrier, long seed, Strategy strategy, @Nullable String replay) {
        this.carrier = carrier;
        this.seed = seed;
        this.strategy = strategy;
        this.replay = replay;
    }

    static String leak(long count) {
        return "Leak: the test has returned, but "
                + (count == 1 ? "1 goroutine remains." : count + " goroutines remain.");
    }

    /** Lists the first of {@code count} goroutines. */
    static String stacks(Stream<GoroutineSnapshot> goroutines, long count) {
        String shown =
                goroutines.limit(GOROUTINES_SHOWN).map(GoroutineDump::text).collect(Collectors.joining("\n", "\n", ""));
        return count > GOROUTINES_SHOWN ? shown + "\n...and " + (count - GOROUTINES_SHOWN) + " more\n" : shown;
    }

    ScheduleFailure of(Problem problem) {
        return failure(problem.kind(), problem.text(), stacks(problem.kind()), null);
    }

    ScheduleFailure of(Uncaught uncaught) {
        return failure(Kind.UNCAUGHT_EXCEPTION, uncaught.text(), "", uncaught.failure());
    }

    ScheduleFailure ofTest(Throwable thrown) {
        return failure(Kind.TEST_FAILED, "The test threw " + thrown, "", thrown);
    }

    Throwable annotate(Throwable thrown) {
        String note = handOver();
        if (!note.isEmpty())
            thrown.addSuppressed(failure(Kind.OUTSIDE_WAIT, "This may not be the test's fault.", "", null));
        return thrown;
    }

    private ScheduleFailure failure(Kind kind, String headline, String stacks, @Nullable Throwable cause) {
        List<String> steps = carrier.schedule.log.lines();
        var text = new StringBuilder(headline).append('\n').append(handOver());
        text.append("Seed " + seed + " (" + strategy + "), after " + Duration.ofNanos(carrier.elapsed()));
        text.append(" of virtual time.").append(replay == null ? "" : " Replay with:\n  " + replay);
        text.append('\n').append(stacks).append("\nLast steps:\n");
        for (String step : steps.subList(Math.max(steps.size() - STEPS_SHOWN, 0), steps.size())) {
            text.append("  ").append(step).append('\n');
        }
        return new ScheduleFailure(kind, text.toString(), cause, seed, steps);
    }

    private String handOver() {
        CallSite site = carrier.schedule.outside.handOver();
        if (site == null) return "";
        return "It handed work to a thread outside the test in " + site
                + "\nThe clock and the seed have no hold on that thread.\n";
    }

    private String stacks(Kind kind) {
        List<Member> live = carrier.schedule.members.live().stream()
                .filter(member -> kind != Kind.LEAK || !BubbleThreads.mayRemain(member))
                .toList();
        Map<Long, Member> byId = new HashMap<>();
        Map<String, String> names = new HashMap<>();
        for (Member member : live) {
            byId.put(member.routine.id(), member);
            names.put("goroutine " + member.routine.id(), "goroutine " + member.number);
        }
        Stream<GoroutineSnapshot> portraits = GoroutineList.snapshots(
                        live.stream().map(member -> member.routine).toList())
                .flatMap(portrait ->
                        Stream.ofNullable(byId.get(portrait.id())).map(member -> renumbered(portrait, member, names)));
        return stacks(portraits, live.size());
    }

    /** Calls goroutines what the steps call them. */
    private static GoroutineSnapshot renumbered(GoroutineSnapshot portrait, Member member, Map<String, String> names) {
        String owner = portrait.lockOwner();
        if (owner != null && owner.startsWith("goroutine ")) owner = names.getOrDefault(owner, "another goroutine");
        return portrait.renamed(
                member.number, member.creator, member.origin == null ? null : member.origin.caller(), owner);
    }
}
