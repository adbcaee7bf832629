package dev.treadle.dist;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.internal.api.WaitErrors;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.StringEntry;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureIT {
    /** Without the classes that become part of {@code java.base}. */
    private static final ClassFileImporter IMPORTER =
            new ClassFileImporter().withImportOption(location -> !location.contains("/META-INF/"));

    private static final JavaClasses CORE = IMPORTER.importPath("../core/target/classes");

    /** From the top down. A package may use only those after it. */
    private static final List<String> LAYERS = Stream.of(
                    "internal.launch internal.agent sync time internal.api . diagnostics internal.boot internal.control internal.incident internal.doctor",
                    "internal.diag.profile internal.diag.leak internal.diag.metrics internal.diag.dump internal.diag",
                    "internal.trace internal.chan internal.sync internal.context internal.spawn internal.sysmon",
                    "internal.capability internal.sched internal.policy internal.account internal.timer internal.poll",
                    "internal.os internal.config internal.jdk")
            .flatMap(line -> Stream.of(line.split(" ")))
            .map(name -> name.equals(".") ? "dev.treadle" : "dev.treadle." + name)
            .toList();

    @Test
    void importsPointOneWay() {
        assertThat(CORE.stream().map(JavaClass::getPackageName).distinct()).hasSameElementsAs(LAYERS);
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAPackage(LAYERS.get(layer))
                    .should()
                    .dependOnClassesThat(resideInAnyPackage(
                                    LAYERS.subList(0, layer).toArray(String[]::new))
                            // The first has no code, and is implemented below. The second is part of the API's layer.
                            .and(not(belongToAnyOf(SchedulerStats.class, WaitErrors.class))))
                    .check(CORE);
        }
    }

    @Test
    void onlySysmonIsGivenTheSchedulersParts() {
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.treadle.internal.sched", "dev.treadle.internal.sysmon")
                .should()
                .accessClassesThat()
                .haveNameMatching(
                        ".*[.]sched[.](SystemMonitor.View|Lease|LongWork|Retaker|Wakeups|IdleSet|MachinePool)")
                .check(CORE);
    }

    /** So each can be read, and raced in a test, by itself. */
    @Test
    void theQueuesAndProtocolsKnowNothingOfGMOrP() {
        String standalone =
                "RunQueue|GlobalQueue|IntrusiveQueue|PendingWakeups|Registry|IdleSet|IdleWatcher|Lifecycle|Lease";
        noClasses()
                .that()
                .haveNameMatching(".*[.]sched[.](" + standalone + ")([$].*)?")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(".*[.]sched[.](Routine|Machine|Processor|SchedulerCore|Observers)")
                .check(CORE);
    }

    @Test
    void thePolicyKnowsNothingOfTheSchedulerOrOfThreads() {
        noClasses()
                .that()
                .resideInAPackage("dev.treadle.internal.policy")
                .should()
                .accessClassesThat()
                .resideOutsideOfPackages("dev.treadle.internal.policy", "java.lang", "java.util", "java.util.function")
                .orShould()
                .accessClassesThat()
                .belongToAnyOf(Thread.class, System.class, Runtime.class)
                .check(CORE);
    }

    /** An M that stayed suspended with a spin lock would stop every thread that wants it, sysmon too. */
    @Test
    void spinLocksAreHeldOnlyWhereNoThreadStaysSuspended() throws IOException {
        List<String> runtime = strings("dev.treadle.internal.jdk.StopSites")
                .filter(text -> text.startsWith("Ldev/treadle/"))
                .map(text -> text.substring(1).replace('/', '.'))
                .toList();
        assertThat(CORE.stream()
                        .flatMap(type -> type.getAccessesFromSelf().stream())
                        .filter(ArchitectureIT::takesSpinLock)
                        .map(access -> access.getOriginOwner().getName())
                        .distinct())
                .contains("dev.treadle.internal.sched.IdleSet", "dev.treadle.internal.chan.ChannelCore")
                .allMatch(caller -> runtime.stream().anyMatch(caller::startsWith), "starts with one of " + runtime);
    }

    private static boolean takesSpinLock(JavaAccess<?> access) {
        return access.getTargetOwner().isAssignableTo("dev.treadle.internal.jdk.PlainLock")
                && Set.of("lock", "tryLock", "unlock").contains(access.getName());
    }

    @Test
    void onlyTheSeamCallsNativeCodeOrOpensTheJdk() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal.jdk", "..internal.os", "..internal.capability")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.lang.foreign", "sun..", "jdk.internal..")
                .check(CORE);
        assertThat(CORE.stream()
                        .flatMap(type -> type.getMethodCallsFromSelf().stream())
                        .filter(call -> call.getTargetOwner().getSimpleName().equals("JavaBase"))
                        .filter(call -> Set.of("load", "lookupIn").contains(call.getName()))
                        .map(call -> call.getOriginOwner().getPackageName()))
                .containsOnly("dev.treadle.internal.jdk");
    }

    @Test
    void onlyOnePackageSpellsTheJdksPrivateNames() throws IOException {
        var packages = new TreeSet<String>();
        for (JavaClass type : CORE) {
            if (strings(type.getName()).anyMatch(text -> text.matches("(?s)L?(sun[./]nio|jdk[./]internal).*|wait0")))
                packages.add(type.getPackageName());
        }
        assertThat(packages).containsExactly("dev.treadle.internal.jdk");
    }

    private static Stream<String> strings(String className) throws IOException {
        Path file = Path.of("../core/target/classes", className.replace('.', '/') + ".class");
        var strings = new ArrayList<String>();
        for (var constant : ClassFile.of().parse(file).constantPool()) {
            if (constant instanceof StringEntry text) strings.add(text.stringValue());
        }
        return strings.stream();
    }

    @Test
    void coreNeedsOnlyTheJdk() {
        noClasses()
                .should()
                .accessClassesThat()
                .resideOutsideOfPackages("dev.treadle..", "java..", "javax..", "jdk..", "com.sun..")
                .check(CORE);
    }

    /** A waiter's outcome is only released, so a bare unpark could lose the wake-up. */
    @Test
    void channelsWakeOnlyThroughParking() {
        noClasses()
                .that()
                .resideInAPackage("dev.treadle.internal.chan")
                .should()
                .accessClassesThat()
                .belongToAnyOf(LockSupport.class)
                .check(CORE);
    }

    @Test
    void noInternalTypeShowsInTheApi() {
        JavaClasses shipped = IMPORTER.importPaths(
                "../core/target/classes", "../junit/target/classes", "../micrometer/target/classes");
        var shown = new TreeSet<String>();
        for (JavaClass type : shipped) {
            if (!isApi(type)) continue;
            type.getAllRawSuperclasses().forEach(parent -> shown.add(parent.getName() + " above " + type.getName()));
            type.getAllRawInterfaces().forEach(parent -> shown.add(parent.getName() + " above " + type.getName()));
            for (JavaMember member : type.getMembers()) {
                if (Collections.disjoint(member.getModifiers(), Set.of(JavaModifier.PUBLIC, JavaModifier.PROTECTED)))
                    continue;
                member.getAllInvolvedRawTypes()
                        .forEach(used -> shown.add(used.getName() + " in " + member.getFullName()));
            }
        }
        assertThat(shown).isNotEmpty().noneMatch(use -> use.startsWith("dev.treadle.internal"));
    }

    private static boolean isApi(JavaClass type) {
        return !type.getPackageName().contains(".internal")
                && type.getModifiers().contains(JavaModifier.PUBLIC)
                && type.getEnclosingClass().map(ArchitectureIT::isApi).orElse(true);
    }
}
