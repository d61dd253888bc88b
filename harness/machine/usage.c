#include "machine/usage.h"

#include "base/path.h"

#include <math.h>
#include <string.h>

static const char *const vm_process = "com.apple.Virtualization.VirtualMachine";
// For each guest process that uses Metal, the host runs a process with this name, which replays the guest's
// GPU commands.
#define GUEST_GPU_TASK "com.apple.gpusw.ParavirtualizedGraphicsGPUTask"
// These system processes work on the benchmark's behalf without being its children, so they do not count as
// other load.
static const char *const helpers = "kernel_task MTLCompilerService " GUEST_GPU_TASK;

// Parses the next column of ps's output, and advances *at past it. The column is a number, or a time such as
// 1:02:03.45, which is returned in seconds.
static double take_number(const char **at) {
    *at += strspn(*at, " ");
    const char *end = *at + strcspn(*at, " ");
    double number = leading_number(*at);
    for (; *at < end; ++*at)
        if (**at == ':')
            number = 60 * number + leading_number(*at + 1);
    return number;
}

static Tasks read_processes(Arena *a, const char *ps) {
    Tasks tasks = {0};
    Strings lines = split(a, ps, '\n');
    EACH (line, lines) {
        const char *at = *line;
        Task task = {.pid = take_number(&at)};
        task.parent = take_number(&at);
        task.seconds = take_number(&at);
        task.name = base_name(at + strspn(at, " "));
        if (!isnan(task.pid + task.parent + task.seconds))
            PUSH(a, tasks, task);
    }
    return tasks;
}

static Task *find_task(Tasks tasks, double pid) {
    EACH (task, tasks)
        if (task->pid == pid)
            return task;
    return NULL;
}

// In ioreg's output each GPU client starts with "+-o". A process may have several clients.
static Tasks read_gpu_clients(Arena *a, const char *ioreg) {
    Tasks tasks = {0};
    for (const char *rest = ioreg; (rest = text_after(rest, "+-o "));) {
        const char *next = strstr(rest, "+-o ");
        const char *client = copy_n(a, rest, next ? (size_t)(next - rest) : strlen(rest));
        const char *creator = text_after(client, "\"IOUserClientCreator\" = \"pid "),
                   *name = text_after(creator, ", ");
        double pid = leading_number(creator);
        if (!name || isnan(pid))
            continue;
        if (!find_task(tasks, pid))
            PUSH(a, tasks, (Task){.pid = pid, .name = copy_n(a, name, strcspn(name, "\"\n"))});
        for (const char *time = client; (time = text_after(time, "\"accumulatedGPUTime\"="));)
            find_task(tasks, pid)->seconds += fmax(0, leading_number(time) / 1e9);
    }
    return tasks;
}

// Returns the seconds that the task has used since the list `before` was taken, or 0 if there is no earlier
// list. A task that is not in that list is new, so all its time counts.
static double used_since(Tasks before, const Task *task) {
    if (!before.count)
        return 0;
    const Task *same = find_task(before, task->pid);
    return same ? fmax(0, task->seconds - same->seconds) : task->seconds;
}

static bool descends_from(Tasks tasks, const Task *task, double first, double second) {
    for (int depth = 0; task && depth < 32; depth++) {
        if (task->pid == first || task->pid == second || task->parent == first)
            return true;
        task = find_task(tasks, task->parent);
    }
    return false;
}

// The CPU time of VMs other than our guest. Nothing says which VM process is the guest, so during a trial in
// the guest we assume that it is the busiest. At other times the guest should be idle, so if there are
// several VMs, the time of all of them counts.
static double used_by_other_vms(const Usage *usage, double vms, double used, double busiest) {
    if (usage->guest_is_stopped)
        return used;
    return vms < 2 || usage->trial == TRIAL_IN_GUEST ? used - busiest : used;
}

static void count_cpu(Usage *usage, Tasks tasks, double own_pid, double script_pid, Buffer *out) {
    double most = 0, vms = 0, by_vms = 0, by_busiest_vm = 0;
    usage->busiest_on_cpu = NULL;
    EACH (task, tasks) {
        double used = used_since(usage->cpu, task);
        usage->all_seconds += used;
        if (equal(task->name, vm_process)) {
            vms++;
            by_vms += used;
            by_busiest_vm = fmax(by_busiest_vm, used);
        } else if (used > 0 && !among(task->name, helpers) &&
                   !descends_from(tasks, task, own_pid, script_pid)) {
            usage->other_seconds += used;
            usage->busiest_on_cpu = used > most ? task->name : usage->busiest_on_cpu;
            most = fmax(most, used);
        }
    }
    double by_other_vms = used_by_other_vms(usage, vms, by_vms, by_busiest_vm);
    usage->vm_seconds += by_vms;
    usage->other_vm_seconds += by_other_vms;
    usage->busiest_on_cpu = by_other_vms > most ? "another VM, such as Docker's" : usage->busiest_on_cpu;
    if (tasks.count)
        buffer_addf(out,
                    "-- ps, summed\nall cpu seconds: %.2f\nother cpu seconds: %.2f\nvm cpu seconds: %.2f\n"
                    "other vm cpu seconds: %.2f\nvirtual machines: %.0f\n",
                    usage->all_seconds, usage->other_seconds, usage->vm_seconds, usage->other_vm_seconds,
                    vms);
}

static void count_gpu(Usage *usage, Tasks clients, Buffer *out) {
    double most = 0;
    usage->busiest_on_gpu = NULL;
    EACH (client, clients) {
        double used = used_since(usage->gpu, client);
        usage->gpu_seconds += used;
        usage->busiest_on_gpu = used > most ? client->name : usage->busiest_on_gpu;
        most = fmax(most, used);
    }
    if (clients.count)
        buffer_addf(out, "-- gpu clients, summed\ngpu seconds: %.3f\n", usage->gpu_seconds);
}

// Marks the processes that belong to the trial. The guest's WindowServer also has a GPU task on the host, so
// only a task that started during the trial counts.
static void mark_trial(const Usage *usage, Tasks tasks, double own_pid) {
    EACH (task, tasks) {
        const Task *known = find_task(usage->cpu, task->pid);
        if (known && equal(known->name, task->name))
            task->of_trial = known->of_trial;
        else if (usage->trial == TRIAL_IN_GUEST)
            task->of_trial = usage->cpu.count && equal(task->name, GUEST_GPU_TASK);
        else
            task->of_trial = usage->cpu.count && descends_from(tasks, task, own_pid, own_pid);
    }
}

// ioreg truncates names, so a GPU client is matched to its process by the process id.
static void count_trial_gpu(Usage *usage, Tasks tasks, Tasks clients, Buffer *out) {
    bool on_gpu = false;
    EACH (client, clients) {
        const Task *task = find_task(tasks, client->pid), *before = find_task(usage->gpu, client->pid);
        client->of_trial = task && task->of_trial;
        if (!client->of_trial)
            continue;
        usage->trial_gpu_seconds +=
            fmax(0, client->seconds - (before && before->of_trial ? before->seconds : 0));
        on_gpu |= client->seconds > 0;
    }
    usage->trial_readings++;
    usage->trial_readings_on_gpu += on_gpu;
    buffer_addf(
        out,
        "-- the trial's gpu clients\ntrial gpu seconds: %.4f\ntrial readings: %d\ntrial readings on gpu: "
        "%d\n",
        usage->trial_gpu_seconds, usage->trial_readings, usage->trial_readings_on_gpu);
}

void usage_begin_trial(Usage *usage, TrialSite site) {
    usage->trial = site;
    usage->trial_gpu_seconds = usage->trial_readings = usage->trial_readings_on_gpu = 0;
    EACH (task, usage->cpu)
        task->of_trial = false;
}

void usage_update(Usage *usage, const char *ps, const char *gpu_clients, double own_pid, double script_pid,
                  Buffer *out) {
    Arena fresh = {0};
    Tasks cpu = read_processes(&fresh, ps), gpu = read_gpu_clients(&fresh, gpu_clients);
    count_cpu(usage, cpu, own_pid, script_pid, out);
    count_gpu(usage, gpu, out);
    if (usage->trial != NO_TRIAL) {
        mark_trial(usage, cpu, own_pid);
        count_trial_gpu(usage, cpu, gpu, out);
    }
    arena_free(&usage->arena);
    usage->arena = fresh;
    usage->cpu = cpu;
    usage->gpu = gpu;
}
