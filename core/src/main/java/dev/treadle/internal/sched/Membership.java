package dev.treadle.internal.sched;

import dev.treadle.internal.account.Account;
import dev.treadle.internal.account.Group;
import dev.treadle.internal.jdk.StackGuard;
import dev.treadle.internal.jdk.Stacks;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The calling thread's scheduling group and {@link Account}: entering, leaving, and passing it on to new goroutines. */
public final class Membership {
    /** The accounts of threads that are not goroutines. */
    private static final ThreadLocal<Account> OF_OTHER_THREADS = new ThreadLocal<>();

    /** What the goroutines that wait to enter or leave a group have allocated just before. */
    private static final AtomicLong WAITING_BYTES = new AtomicLong();

    private static final long MOST_WAITING_BYTES = Runtime.getRuntime().maxMemory() / 16;

    private static volatile boolean usedByOtherThreads;

    private Membership() {}

    /** Returns the caller's account, if it has one. */
    public static @Nullable Account current() {
        Routine routine = callingGoroutine();
        if (routine != null) return routine.account;
        return usedByOtherThreads ? OF_OTHER_THREADS.get() : null;
    }

    /** Links the CPU clock as a group is made, which is often at start-up. Else the first requests would all wait for that. */
    public static void prepareClocks() {
        var _ = LiveSchedulers.adopting();
        for (SchedulerCore scheduler : LiveSchedulers.list()) scheduler.monitor.prepareCpuClocks();
    }

    public static @Nullable Group currentGroup() {
        Account account = current();
        return account == null ? null : account.group();
    }

    /** Until Treadle has bound the JDK, there is no goroutine, and asking for one could fail. */
    private static @Nullable Routine callingGoroutine() {
        return Thread.currentThread().isVirtual() && Machine.anyExists ? Routine.current() : null;
    }

    /**
     * Returns the caller's account, up to date, and opens one if it has none.
     *
     * @param joining the group that it is about to enter, if any
     */
    public static Account open(@Nullable Group joining) {
        Routine routine = callingGoroutine();
        if (routine == null) return openForOtherThread();
        routine.scheduler.monitor.prepareCpuClocks();
        if (joining != null) routine.scheduler.groups.prepare(joining);
        Account account = routine.account == null ? new Account(true) : routine.account;
        Preemption.checkpoint();
        routine.account = account;
        Objects.requireNonNull(Machine.current()).accounting.cpuMeter.switchTo(account);
        return account;
    }

    private static Account openForOtherThread() {
        usedByOtherThreads = true;
        Account account = OF_OTHER_THREADS.get();
        if (account != null) return account;
        account = new Account(false);
        OF_OTHER_THREADS.set(account);
        return account;
    }

    /** For the caller's account, just after {@link #open}. It waits here if the group has had its share of the Ps. */
    public static void enter(Account account, Group group) {
        account.depth++;
        if (!group.equals(account.group())) change(account, group, true);
    }

    /** Ends the charging of an entry's time, so that the caller can read its totals before it {@link #leave}s. */
    public static void settle(Account account) {
        if (!account.isMeasured) return;
        StackGuard.toBegin();
        Machine machine = Objects.requireNonNull(Machine.current());
        boolean last = account.depth == 1 && !account.isKept;
        machine.accounting.cpuMeter.switchTo(last ? null : account);
    }

    /** Undoes {@link #enter}, just after {@link #settle}. */
    public static void leave(Account account, @Nullable Group previous) {
        if (--account.depth == 0 && !account.isKept) {
            if (account.isMeasured) Objects.requireNonNull(Routine.current()).account = null;
            else OF_OTHER_THREADS.remove();
        }
        if (!Objects.equals(previous, account.group())) change(account, previous, false);
    }

    private static void change(Account account, @Nullable Group group, boolean entering) {
        account.setGroup(group);
        if (!account.isMeasured) return;
        Machine machine = Objects.requireNonNull(Machine.current());
        Routine routine = Objects.requireNonNull(machine.routine);
        Observers.groupChanged(routine);
        machine.accounting.noteGroup(group);
        if (machine.scheduler.groups.tryGoOn(machine, routine, entering)) return;
        // It may well keep what it has allocated, such as a request's body. On the JDK it would run on, and free that.
        long bytes = machine.accounting.allocatedInTurn();
        try {
            if (WAITING_BYTES.addAndGet(bytes) > MOST_WAITING_BYTES) return;
            account.isNewcomer = entering;
            Preemption.yieldLocally();
            account.isNewcomer = false; // A pinned goroutine has not left.
        } finally {
            WAITING_BYTES.addAndGet(-bytes);
        }
    }

    /** Anyone. Brings the account of a thread up to date, if that is a running goroutine. */
    public static void flush(Thread thread) {
        Machine machine = Stacks.carrierOf(thread) instanceof Machine carrier ? carrier : null;
        if (machine != null) machine.accounting.cpuMeter.flush();
    }

    /** Anyone. Brings every account and group up to date. */
    public static void flushAll() {
        for (SchedulerCore scheduler : LiveSchedulers.list()) {
            if (!scheduler.groups.isOn()) continue;
            for (Machine machine : scheduler.machines.list()) machine.accounting.cpuMeter.flush();
        }
    }

    /** Readies a goroutine that has not started to be born in the caller's group. It joins once it is accepted. */
    public static void prepareChild(Routine child) {
        Group group = currentGroup();
        if (group == null) return;
        child.scheduler.monitor.prepareCpuClocks();
        child.scheduler.groups.prepare(group);
        child.account = Account.bornIn(group);
    }
}
