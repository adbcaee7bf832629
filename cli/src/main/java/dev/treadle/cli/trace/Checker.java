package dev.treadle.cli.trace;

import dev.treadle.cli.trace.Processor.Status;
import dev.treadle.internal.trace.EventKind;
import dev.treadle.internal.trace.EventTexts;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks each event against the scheduler's rules, before it is applied. What is not known for certain passes. */
final class Checker {
    private static final int MOST_LISTED = 20;
    private static final String LEGAL = "illegal transition";
    private static final String ONE_MACHINE = "not one M for each P";
    private static final String ONE_PLACE = "not one place for each G";

    final List<String> violations = new ArrayList<>();
    long violationCount;

    private final World world;
    private final Progress progress = new Progress(this::report);
    private long now;

    Checker(World world) {
        this.world = world;
    }

    void check(Event event, long time) {
        now = time;
        progress.advance(time);
        switch (event.kind()) {
            case PROCESSOR_START, PROCESSOR_IDLE, PROCESSOR_PASS -> checkProcessor(event, event.thread());
            case RETAKE, GRANT -> {
                checkProcessor(event, world.thread(event.subject()));
                checkMounted(event);
            }
            case ABSENCE -> checkMounted(event);
            case RESIZE -> progress.resized(world.scheduler(event), event.processor());
            case STATE -> {
                Goroutine goroutine = world.goroutine(event);
                Queue queue = world.queue(event);
                if (goroutine != null && goroutine.state.is(State.UNKNOWN) && queue != null) {
                    progress.queued(goroutine, queue, queue.isHeld(), event.thread());
                }
            }
            case CREATE, ENQUEUE, STEAL, RUN, BLOCK, YIELD, PREEMPT, END -> {
                Goroutine goroutine = world.goroutine(event);
                if (goroutine == null)
                    report(LEGAL, "G" + event.subject() + " has ended, yet " + event.thread() + " " + does(event));
                else checkGoroutine(event, goroutine);
            }
            default -> {}
        }
    }

    void forget() {
        progress.forget();
    }

    void finish(long time) {
        now = time;
        progress.advance(time);
        progress.finish();
    }

    private void checkProcessor(Event event, Actor thread) {
        Processor processor = world.processor(event);
        boolean legal = switch (event.kind()) {
            case PROCESSOR_START, GRANT -> processor.status != Status.HELD;
            // Whoever is handing a P on may idle it, and so may whoever fails to find an M for an idle one.
            case PROCESSOR_IDLE -> processor.status != Status.HELD || thread.equals(processor.holder);
            default -> holds(thread, processor);
        };
        if (!legal) report(ONE_MACHINE, describe(processor) + ", yet " + thread + " " + does(event));
        Goroutine mounted = thread.goroutine;
        boolean givesUp = event.kind() == EventKind.PROCESSOR_IDLE || event.kind() == EventKind.PROCESSOR_PASS;
        if (givesUp && thread.equals(processor.holder) && mounted != null && mounted.certain) {
            report(ONE_MACHINE, mounted + " runs on " + processor + ", yet " + thread + " " + does(event));
        }
        // A goroutine that is back from a call may take an idle P for itself, while it counts as suspended.
        if (event.kind() == EventKind.PROCESSOR_START && mounted != null && mounted.isSuspended())
            progress.left(mounted);
        progress.processorChanged(processor, event.kind() == EventKind.PROCESSOR_IDLE);
    }

    /** Checks what becomes of a goroutine that stays on its M. Version 1 does not name it. */
    private void checkMounted(Event event) {
        if (event.other() == 0) return;
        Actor machine = world.thread(event.subject());
        Goroutine goroutine = world.mounted(event);
        String what = ", yet " + machine + " "
                + switch (event.kind()) {
                    case GRANT -> "is granted P" + event.processor() + " for it";
                    case RETAKE -> "loses P" + event.processor() + " under it";
                    default -> "has it without a P";
                };
        if (goroutine == null) {
            report(LEGAL, "G" + event.other() + " has ended" + what);
            return;
        }
        boolean wantsProcessor = goroutine.isSuspended() || goroutine.state.is(State.DETACHED);
        boolean legal = switch (event.kind()) {
            case GRANT -> wantsProcessor;
            case RETAKE -> goroutine.state.is(State.RUNNING);
            default -> wantsProcessor || goroutine.state.is(State.SYSCALL);
        };
        if (goroutine.certain && !(legal && machine.equals(goroutine.machine)))
            report(LEGAL, describe(goroutine) + what);
        Queue queue = world.queue(event);
        if (queue == null) progress.left(goroutine);
        else progress.queued(goroutine, queue, false, event.thread());
    }

    private void checkGoroutine(Event event, Goroutine goroutine) {
        EventKind kind = event.kind();
        Actor thread = event.thread();
        if (kind == EventKind.RUN || kind == EventKind.STEAL) {
            Processor processor = world.processor(event);
            if (!holds(thread, processor)) {
                report(ONE_MACHINE, describe(processor) + ", yet " + thread + " takes " + goroutine + " for it");
            }
            Goroutine mounted = thread.goroutine;
            if (mounted != null && mounted.certain) {
                report(ONE_PLACE, thread + " takes " + goroutine + " while it runs " + mounted);
            }
        }
        if (goroutine.certain) {
            String rule = brokenRule(event, goroutine);
            if (rule != null) report(rule, describe(goroutine) + ", yet " + thread + " " + does(event));
        }
        // Each scheduling group holds goroutines in a line of its own.
        boolean jumps =
                event.text().equals(EventTexts.GLOBAL_FRONT) || goroutine.scheduler.ofGroups.equals(goroutine.queue);
        switch (kind) {
            case ENQUEUE, STEAL, CREATE, YIELD, PREEMPT ->
                progress.queued(goroutine, world.queue(event), jumps, thread);
            default -> progress.left(goroutine);
        }
    }

    private @Nullable String brokenRule(Event event, Goroutine goroutine) {
        State state = goroutine.state;
        Queue queue = goroutine.queue;
        Processor owner = queue == null ? null : queue.processor;
        if (event.kind() == EventKind.CREATE) return LEGAL;
        if (event.kind() == EventKind.ENQUEUE) {
            return state.isBlocked() || (state.is(State.RUNNABLE) && mayMove(event, goroutine)) ? null : ONE_PLACE;
        }
        if (event.kind() != EventKind.RUN && event.kind() != EventKind.STEAL) {
            return goroutine.isMounted() && event.thread().equals(goroutine.machine) ? null : LEGAL;
        }
        if (goroutine.isMounted()) return ONE_PLACE;
        if (!state.is(State.RUNNABLE)) return LEGAL;
        if (event.kind() == EventKind.STEAL) return owner != null && owner.id == event.other() ? null : ONE_PLACE;
        return owner == null || owner.id == event.processor() ? null : ONE_PLACE;
    }

    /** A goroutine moves between queues in only a few ways. Any other second enqueue puts it in two places. */
    private boolean mayMove(Event event, Goroutine goroutine) {
        Queue from = goroutine.queue;
        Queue to = world.queue(event);
        if (from == null) return true;
        Processor source = from.processor;
        Processor target = to == null ? null : to.processor;
        // A waker that loses the race for runnext tries again.
        if (from.equals(to))
            return from.name.equals(EventTexts.RUNNEXT) && progress.wasQueuedBy(goroutine, event.thread());
        // Sysmon empties the groups' queues into the global one when they stop competing.
        if (from.isOfGroups()) return to != null && (to.isHeld() || to.equals(goroutine.scheduler.global));
        // An M takes a goroutine from its own P or from the global queue, and only then asks the policy about it.
        if (to != null && (to.isHeld() || to.isOfGroups())) {
            return source == null ? from.equals(goroutine.scheduler.global) : holds(event.thread(), source);
        }
        if (source == null) {
            // A P takes a batch from the global queue.
            return from.equals(goroutine.scheduler.global) && target != null && target.ring.equals(to);
        }
        // A full ring or a removed P spills to the global queue, or a new runnext pushes the old one to the ring.
        return goroutine.scheduler.global.equals(to) || source.ring.equals(to);
    }

    private static boolean holds(Actor thread, Processor processor) {
        return processor.status == Status.UNKNOWN || thread.equals(processor.holder);
    }

    private static String describe(Processor processor) {
        return processor.holder == null ? "nobody holds " + processor : processor.holder + " holds " + processor;
    }

    private static String describe(Goroutine goroutine) {
        if (goroutine.isSuspended()) return goroutine + " is suspended on " + goroutine.machine;
        if (goroutine.queue != null) return goroutine + " is in " + goroutine.queue;
        return goroutine + " is " + goroutine.state + (goroutine.machine == null ? "" : " on " + goroutine.machine);
    }

    private String does(Event event) {
        return switch (event.kind()) {
            case PROCESSOR_START -> "takes it";
            case PROCESSOR_IDLE -> "idles it";
            case PROCESSOR_PASS -> "passes it on";
            case RETAKE -> "loses it";
            case GRANT -> "is granted it";
            case CREATE -> "creates it";
            case ENQUEUE -> "puts it in " + world.queue(event);
            case STEAL -> "steals it from P" + event.other();
            case RUN -> "runs it on P" + event.processor();
            default -> "unmounts it";
        };
    }

    private void report(String rule, String what) {
        if (violationCount++ < MOST_LISTED)
            violations.add("At " + Units.instant(now) + ", " + rule + ": " + what + ".");
    }
}
