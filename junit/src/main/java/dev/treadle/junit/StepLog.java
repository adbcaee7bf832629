package dev.treadle.junit;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The last steps of a schedule. They are put into words only when someone asks. */
final class StepLog {
    static final int KEPT = 1_000;

    /** How a step ended. */
    enum End {
        SWITCHES,
        BLOCKS,
        ENDS
    }

    /** The test's thread reads it when the carrier is stuck. */
    @GuardedBy("this")
    private final Deque<Supplier<String>> lines = new ArrayDeque<>();

    /** Records a step from one pause to the member's present one. */
    void step(long number, Member member, Member.Pause pause, @Nullable CallSite from, End end) {
        CallSite to = member.site;
        add(() -> number + ". " + member + " " + beginning(pause, from) + ending(end, from, to));
    }

    void jump(long elapsedNanos) {
        add(() -> "the clock moves to " + Duration.ofNanos(elapsedNanos));
    }

    synchronized List<String> lines() {
        return lines.stream().map(Supplier::get).toList();
    }

    private synchronized void add(Supplier<String> line) {
        if (lines.size() == KEPT) lines.removeFirst();
        lines.addLast(line);
    }

    private static String beginning(Member.Pause pause, @Nullable CallSite from) {
        return switch (pause) {
            case NEW -> "starts";
            case BEFORE_CALL -> "calls " + from;
            case IN_CALL -> "goes on in " + from;
            case BEFORE_ACCESS, IN_LOOP -> String.valueOf(from);
            case BLOCKED -> "wakes in " + from;
        };
    }

    private static String ending(End end, @Nullable CallSite from, @Nullable CallSite to) {
        return switch (end) {
            case SWITCHES -> "";
            case BLOCKS -> String.valueOf(to).equals(String.valueOf(from)) ? ", and blocks" : ", and blocks in " + to;
            case ENDS -> ", and ends";
        };
    }
}
