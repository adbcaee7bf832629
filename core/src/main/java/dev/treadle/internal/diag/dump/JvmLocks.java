package dev.treadle.internal.diag.dump;

import dev.treadle.internal.config.Text;
import dev.treadle.internal.diag.dump.Dependency.Kind;
import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.ThreadPrint;
import dev.treadle.internal.jdk.UnsupportedJvmException;
import dev.treadle.internal.sched.Inspector;
import dev.treadle.internal.sched.Inspector.Activity;
import dev.treadle.internal.sched.Inspector.MachineView;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.Clock;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The {@link WaitGraph}'s edges for monitors and class initializers.
 *
 * <p>The JVM names a monitor's owner only in that owner's snapshot, so owners are searched for, within a time limit. A mounted
 * goroutine has no safe snapshot. It is found in a {@link ThreadPrint}, which gives a monitor's type but not the object.
 */
final class JvmLocks {
    private static volatile boolean printFails;

    private final List<Thread> threads;
    private final IdentityHashMap<Object, Thread> owners = new IdentityHashMap<>();
    private final IdentityHashMap<Object, List<Thread>> printedOwners = new IdentityHashMap<>();
    private final Map<Thread, Stacks.Monitors> snapshots = new HashMap<>();
    private final Map<String, Long> initializers = new HashMap<>();
    private final Map<Long, Thread> printed = new HashMap<>();
    private @Nullable Iterator<Thread> unsearched;
    private @Nullable ThreadPrint print;
    private long nanosLeft;

    JvmLocks(List<Thread> threads, long searchNanos) {
        this.threads = threads;
        this.nanosLeft = searchNanos;
    }

    boolean ranOutOfTime() {
        return nanosLeft <= 0;
    }

    @Nullable
    Dependency ofBlocked(Thread waiter) {
        if (waiter.isVirtual() && Stacks.carrierOf(waiter) != null) return ofPinned(waiter);
        Object monitor = monitorsOf(waiter).wanted();
        if (monitor == null) return null;
        String type = ThreadPrint.typeOf(monitor);
        search(monitor);
        Thread owner = owners.get(monitor);
        if (owner != null) return lock(waiter, type, List.of(owner), true);
        List<Thread> mounted = printedOwners.computeIfAbsent(
                monitor, _ -> printedOwners(true, held -> held.type().equals(type)));
        return lock(waiter, type, mounted, monitor instanceof Class);
    }

    /** Returns the platform thread that one in {@code Object.wait} is joining. */
    @Nullable
    Thread joinedBy(Thread waiter) {
        Stacks.Monitors monitors = monitorsOf(waiter);
        if (monitors.released() instanceof Thread target) return target;
        for (Object monitor : monitors.exact() ? List.of() : monitors.owned()) {
            if (monitor instanceof Thread target) return target;
        }
        return null;
    }

    /** A thread that waits for a class's initializer stays on its OS thread, and claims to be runnable. */
    @Nullable
    Dependency ofRunnable(Thread waiter) {
        if (print == null && !standsStillInJava(waiter)) return null;
        ThreadPrint all = print();
        ThreadPrint.Entry entry = all == null ? null : all.entries().get(waiter.threadId());
        String type = entry == null ? null : entry.awaitedClass();
        if (all == null || type == null) return null;
        Thread owner = printed.get(initializers.computeIfAbsent(type, _ -> all.initializerOf(type, waiter)));
        if (owner == null || owner.equals(waiter)) return null;
        return new Dependency(Kind.INITIALIZER, "the initializer of " + Text.inert(type), List.of(owner), true);
    }

    private @Nullable Dependency ofPinned(Thread waiter) {
        ThreadPrint all = print();
        ThreadPrint.Entry entry = all == null ? null : all.entries().get(waiter.threadId());
        ThreadPrint.Monitor wanted = entry == null ? null : entry.wanted();
        if (wanted == null) return null;
        List<Thread> exact = printedOwners(false, wanted::equals);
        if (!exact.isEmpty()) return lock(waiter, wanted.type(), exact, true);
        search(null);
        List<Thread> alike = new ArrayList<>();
        owners.forEach((monitor, owner) -> {
            if (owner.isVirtual() && ThreadPrint.typeOf(monitor).equals(wanted.type())) alike.add(owner);
        });
        return lock(waiter, wanted.type(), alike, false);
    }

    /** Where several own a monitor of the type, it is not known which has this one. */
    private static @Nullable Dependency lock(Thread waiter, String type, List<Thread> owners, boolean exact) {
        if (owners.size() != 1 || owners.getFirst().equals(waiter)) return null;
        return new Dependency(Kind.LOCK, "the monitor of a " + Text.inert(type), owners, exact);
    }

    private List<Thread> printedOwners(boolean onlyVirtual, Predicate<ThreadPrint.Monitor> wanted) {
        ThreadPrint all = print();
        List<Thread> found = new ArrayList<>();
        if (all == null) return found;
        all.entries().forEach((id, entry) -> {
            Thread thread = printed.get(id);
            if (thread != null
                    && (thread.isVirtual() || !onlyVirtual)
                    && entry.owned().stream().anyMatch(wanted)) found.add(thread);
        });
        return found;
    }

    /** Goes on until the monitor's owner is known. Idle connections may be many, so they come last. */
    private void search(@Nullable Object monitor) {
        if (unsearched == null) {
            List<Thread> order = new ArrayList<>();
            List<Thread> last = new ArrayList<>();
            for (Thread thread : threads) {
                Routine routine = Routine.of(thread);
                (routine != null && routine.waitReason() == WaitReason.IO ? last : order).add(thread);
            }
            order.addAll(last);
            unsearched = order.iterator();
        }
        while (!owners.containsKey(monitor) && unsearched.hasNext() && !ranOutOfTime()) {
            Thread thread = unsearched.next();
            Stacks.Monitors monitors = monitorsOf(thread);
            if (monitors.exact()) monitors.owned().forEach(owned -> owners.putIfAbsent(owned, thread));
        }
    }

    private Stacks.Monitors monitorsOf(Thread thread) {
        Stacks.Monitors monitors = snapshots.get(thread);
        if (monitors != null) return monitors;
        if (ranOutOfTime()) return Stacks.Monitors.UNKNOWN;
        long start = Clock.now();
        monitors = Stacks.monitorsOf(thread);
        nanosLeft -= Clock.now() - start;
        if (monitors.wanted() != null || monitors.released() != null) snapshots.put(thread, monitors);
        return monitors;
    }

    /** Reading the stack of a thread that computes makes it run, so its CPU time tells the two apart. */
    private static boolean standsStillInJava(Thread thread) {
        Routine routine = Routine.of(thread);
        MachineView machine = routine == null ? null : Inspector.machineOf(routine);
        if (routine != null && (machine == null || machine.activity() != Activity.BLOCKED)) return false;
        if (thread.equals(Thread.currentThread())) return false;
        ThreadMXBean bean = ManagementFactory.getThreadMXBean();
        long id = (machine == null ? thread : machine.thread()).threadId();
        long before = bean.getThreadCpuTime(id);
        StackTraceElement[] stack = Stacks.of(thread);
        return stack.length > 0 && ThreadPrint.mayAwaitInitializer(stack[0]) && bean.getThreadCpuTime(id) == before;
    }

    private @Nullable ThreadPrint print() {
        if (print != null || printFails) return print;
        try {
            print = ThreadPrint.take();
        } catch (UnsupportedJvmException e) {
            printFails = true;
            return null;
        }
        for (Thread thread : threads) {
            if (print.entries().containsKey(thread.threadId())) printed.put(thread.threadId(), thread);
        }
        return print;
    }

    static boolean cannotSeeMounted() {
        return printFails;
    }
}
