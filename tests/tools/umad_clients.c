/*
 * Attached programs that are demanding, unlucky or broken. Each scene also shows that a
 * bystander is still served. It needs two adapters, mlx5_0 and mlx5_1.
 *
 *   umad_clients SCENE
 */
#include <infiniband/umad_sa.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gsad/attach/ring.h"
#include "gsad/util/random.h"
#include "umad_peer.h"

#define NEAR "mlx5_0"
#define FAR "mlx5_1"

/* What the tests' gsa.conf gives SendQDepth and RecvQDepth. */
#define SMALL_DEPTH 16

#define LONGER_THAN_RING (2 * RING_SLOTS * MAD_SIZE)

/* Nothing claims Set, so the far node refuses it at once: an answer that needs no server. */
#define ANSWERED_BY_NODE UMAD_METHOD_SET

static struct peer client, server;
static struct random seed = { 1 };

static void expect_service(void)
{
	peer_get(client, server, 0xb457a);
	peer_answer_next(server);
	expect_response(client, 0xb457a);
}

static int open_peers(void **state UNUSED)
{
	client = peer_open(NEAR, 0);
	server = peer_open(FAR, BIT(UMAD_METHOD_GET));
	return 0;
}

static int close_peers(void **state UNUSED)
{
	expect_service();
	return umad_close_port(client.fd) | umad_close_port(server.fd);
}

static void ask_node(struct peer peer, uint32_t first_tid, uint32_t count)
{
	for (uint32_t tid = first_tid; tid < first_tid + count; tid++)
		peer_send(peer, vendor_packet(server.lid, ANSWERED_BY_NODE, tid), PATIENCE_MS, 0);
}

static void expect_responses(struct peer peer, uint32_t first_tid, uint32_t count)
{
	for (uint32_t tid = first_tid; tid < first_tid + count; tid++)
		expect_response(peer, tid);
}

/* Returns once gsad has dealt with all that was sent before. */
static void catch_up(struct peer peer)
{
	assert_int_equal(umad_unregister(peer.fd, UMAD_CA_MAX_AGENTS), -1);
	assert_int_equal(errno, EINVAL);
}

static pid_t start_child(void (*body)(void))
{
	pid_t child = fork();

	assert_true(child >= 0);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setenv("CMOCKA_TEST_ABORT", "1", true);
	body();
	_exit(EXIT_SUCCESS);
}

static void expect_exit(pid_t child, int expected)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, expected);
}

static void expect_stop(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, WUNTRACED), child);
	assert_true(WIFSTOPPED(status));
}

static void kill_child(pid_t child)
{
	kill(child, SIGKILL);
	expect_exit(child, SIGKILL);
}

static void ask_stop_and_read(uint32_t count)
{
	struct peer peer = peer_open(NEAR, 0);

	ask_node(peer, 0, count);
	raise(SIGSTOP);
	expect_responses(peer, 0, count);
}

static void one_of_a_crowd(void)
{
	ask_stop_and_read(1);
}

TEST(crowd)
{
	pid_t children[1000];

	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		children[i] = start_child(one_of_a_crowd);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		expect_stop(children[i]);
	expect_service();
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		kill(children[i], SIGCONT);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		expect_exit(children[i], 0);
}

TEST(wide_window)
{
	enum {
		WINDOW = 4000
	};
	struct packet packet;
	int length = PACKET_SIZE;

	for (uint32_t tid = 0; tid < WINDOW; tid++)
		peer_get(client, server, tid);
	for (uint32_t tid = 0; tid < WINDOW; tid++)
		peer_answer_next(server);
	catch_up(server);
	catch_up(client);

	/* Most of them wait outside the ring, and that must not show. */
	for (uint32_t tid = 0; tid < WINDOW; tid++) {
		assert_int_equal(events_now(client.fd), POLLIN | POLLOUT);
		assert_int_equal(umad_recv(client.fd, &packet, &length, 0), client.agent);
		assert_int_equal(packet_tid(&packet), tid);
	}
	assert_int_equal(events_now(client.fd), POLLOUT);
}

static void flood_without_reading(void)
{
	struct peer peer = peer_open(NEAR, 0);

	ask_node(peer, 0, 20000);
	raise(SIGSTOP);
	ask_node(peer, 0, UINT32_MAX);
}

TEST(flood)
{
	pid_t child = start_child(flood_without_reading);

	expect_stop(child);
	kill(child, SIGCONT);
	for (int i = 0; i < 200; i++)
		expect_service();
	kill_child(child);
}

static void stop_with_replies_pending(void)
{
	ask_stop_and_read(8000);
}

TEST(stopped)
{
	pid_t children[] = { start_child(stop_with_replies_pending),
			     start_child(stop_with_replies_pending) };

	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		expect_stop(children[i]);
	expect_service();
	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		kill(children[i], SIGCONT);
		expect_exit(children[i], 0);
	}
}

/* Sends @head, and zeros up to @length, as one RMPP message. Returns what umad_send() does. */
static int send_whole(struct peer peer, struct packet head, int length, int timeout_ms)
{
	struct packet *message = calloc(1, sizeof(*message) + length);
	int result;

	assert_non_null(message);
	*message = head;
	message->vendor.rmpp_hdr.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE;
	result = umad_send(peer.fd, peer.agent, message, length, timeout_ms, 0);
	free(message);
	return result;
}

/* OpenSM's answers are short, and would each hold up all of its threads. */
TEST(short_sends_need_no_verdict)
{
	const int shortest = offsetof(struct umad_dm_packet, data);
	socklen_t size = sizeof(struct ucred);
	struct ucred gsad;

	assert_int_equal(getsockopt(client.fd, SOL_SOCKET, SO_PEERCRED, &gsad, &size), 0);
	assert_int_equal(kill(gsad.pid, SIGSTOP), 0);
	alarm(PATIENCE_MS / 1000);
	for (int length = shortest; length <= PACKET_SIZE; length++) {
		struct packet packet = vendor_packet(server.lid, ANSWERED_BY_NODE, length);

		assert_int_equal(
			umad_send(client.fd, client.agent, &packet, length, PATIENCE_MS, 0), 0);
	}
	alarm(0);
	assert_int_equal(kill(gsad.pid, SIGCONT), 0);
	expect_responses(client, shortest, PACKET_SIZE - shortest + 1);
}

static int send_to_self(struct peer peer)
{
	return send_whole(peer, vendor_packet(peer.lid, UMAD_METHOD_SEND, 0), LONGER_THAN_RING, 0);
}

/* With messages so long, most moments are awkward. */
static void talk_to_self(struct peer peer)
{
	void *message = malloc(umad_size() + LONGER_THAN_RING);
	int length = LONGER_THAN_RING;

	while (!send_to_self(peer) &&
	       umad_recv(peer.fd, message, &length, PATIENCE_MS) == peer.agent)
		;
	free(message);
}

static void work_alone(void)
{
	struct peer peer = peer_open(NEAR, BIT(UMAD_METHOD_SEND));

	peer_send(peer, vendor_packet(server.lid, UMAD_METHOD_REPORT, 1), PATIENCE_MS, 0);
	talk_to_self(peer);
}

static void kill_at_random(void (*body)(void))
{
	pid_t child = start_child(body);

	usleep((useconds_t)random_below(&seed, 5000));
	kill_child(child);
}

/* Each child can register only if the last one's registration went with it. */
TEST(killed)
{
	for (int i = 0; i < 100; i++) {
		kill_at_random(work_alone);
		expect_service();
	}
}

static struct peer shared;

static void work_on_shared_descriptor(void)
{
	talk_to_self(shared);
}

static void discard_messages(struct peer peer)
{
	int length = MAD_MAX_LENGTH;
	void *message = malloc(umad_size() + length);

	catch_up(peer);
	catch_up(peer);
	while (umad_recv(peer.fd, message, &length, 0) >= 0)
		length = MAD_MAX_LENGTH;
	assert_int_equal(errno, EAGAIN);
	free(message);
}

TEST(killed_while_sharing)
{
	shared = peer_open(NEAR, BIT(UMAD_METHOD_SEND));
	for (uint32_t i = 0; i < 100; i++) {
		kill_at_random(work_on_shared_descriptor);
		discard_messages(shared);
		ask_node(shared, i, 1);
		expect_response(shared, i);
		assert_int_equal(events_now(shared.fd), POLLOUT);
	}
	umad_close_port(shared.fd);
}

static void die(int number UNUSED)
{
	raise(SIGKILL);
}

/* A program rings gsad's doorbell with sendto(). */
static void die_at_the_doorbell(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendto, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(code), code };

	signal(SIGSYS, die);
	/* Without seccomp, the scene passes and shows nothing. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		raise(SIGKILL);
	for (;; usleep(100))
		peer_send(client, vendor_packet(server.lid, UMAD_METHOD_REPORT, 1), 0, 0);
}

TEST(killed_at_the_doorbell)
{
	expect_exit(start_child(die_at_the_doorbell), SIGKILL);
}

static void die_in_mid_message(void)
{
	int length = LONGER_THAN_RING;
	void *buffer =
		mmap(NULL, umad_size() + length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	signal(SIGSEGV, die);
	mprotect(buffer, sizeof(struct packet), PROT_READ | PROT_WRITE);
	umad_recv(shared.fd, buffer, &length, PATIENCE_MS);
}

/* Wants small depths. The death holds still a moment that every long message goes through. */
TEST(half_read)
{
	shared = peer_open(NEAR, BIT(UMAD_METHOD_SEND));
	assert_int_equal(send_to_self(shared), 0);
	expect_exit(start_child(die_in_mid_message), SIGKILL);
	ask_node(shared, 0, SMALL_DEPTH);
	catch_up(shared);
	expect_responses(shared, 0, SMALL_DEPTH);
	umad_close_port(shared.fd);
}

static void use_after_close(void)
{
	struct packet packet = vendor_packet(server.lid, UMAD_METHOD_REPORT, 1);
	int length = PACKET_SIZE;

	close(client.fd);
	assert_int_equal(umad_recv(client.fd, &packet, &length, PATIENCE_MS), -EBADF);
	/* It finds out when it has to wake gsad. */
	while (!umad_send(client.fd, client.agent, &packet, PACKET_SIZE, 0, 0))
		usleep(100);
	assert_int_equal(errno, EBADF);
}

TEST(closed_in_a_child)
{
	expect_exit(start_child(use_after_close), 0);
}

enum {
	SHARE = 1000
};

static void send_a_share_and_close(void)
{
	ask_node(client, SHARE, SHARE);
	umad_close_port(client.fd);
}

static void read_a_response(void)
{
	expect_response(client, 1);
}

TEST(forked)
{
	pid_t child = start_child(send_a_share_and_close);
	uint32_t next_tid[] = { 0, SHARE };

	ask_node(client, 0, SHARE);
	expect_exit(child, 0);
	for (int i = 0; i < 2 * SHARE; i++) {
		struct packet packet = peer_receive(client);

		assert_int_equal(packet_tid(&packet), next_tid[packet_tid(&packet) >= SHARE]++);
	}

	ask_node(client, 1, 2);
	expect_exit(start_child(read_a_response), 0);
	expect_response(client, 2);
}

/* The ring of a process that has one descriptor. */
static struct ring *find_ring(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	void *start = NULL;
	char line[512];

	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "gsad-ring"))
			assert_int_equal(sscanf(line, "%p", &start), 1);
	fclose(maps);
	assert_non_null(start);
	return start;
}

/* A kill seldom hits so short a moment, so this leaves the ring as such a kill would. */
static void poll_after_a_dead_watcher(void)
{
	struct peer peer;

	umad_close_port(client.fd);
	umad_close_port(server.fd);
	peer = peer_open(NEAR, 0);
	for (uint32_t tid = 0; tid < 2; tid++) {
		find_ring()->delivery_state |= RING_SPINNING;
		ask_node(peer, tid, 1);
		assert_int_equal(umad_poll(peer.fd, PATIENCE_MS), 0);
		expect_response(peer, tid);
		assert_int_equal(events_now(peer.fd), POLLOUT);
	}
}

TEST(killed_while_watching)
{
	expect_exit(start_child(poll_after_a_dead_watcher), 0);
}

static void write_garbage(void)
{
	struct peer peer;
	struct ring *ring;
	struct pollfd hang_up;

	umad_close_port(client.fd);
	umad_close_port(server.fd);
	peer = peer_open(NEAR, 0);
	ring = find_ring();
	ask_node(peer, 0, 2 * RING_SLOTS);
	catch_up(peer);

	hang_up = (struct pollfd){ .fd = peer.fd };
	for (uint32_t written = ring->requests_written; !poll(&hang_up, 1, 1);) {
		for (size_t i = 0; i < sizeof(*ring); i++)
			((uint8_t *)ring)[i] = (uint8_t)random_next(&seed);
		/* With a count that makes sense, gsad goes on to the slots. */
		if (random_below(&seed, 2))
			ring->requests_written = written + RING_SLOTS;
		send(peer.fd, "", 1, MSG_NOSIGNAL);
	}
	assert_true(hang_up.revents & POLLERR);
}

TEST(garbage)
{
	for (int i = 0; i < 20; i++) {
		random_next(&seed);
		expect_exit(start_child(write_garbage), 0);
		expect_service();
	}
}

/* Wants a gsad that has few descriptors, and takes all that it has. */
TEST(descriptors_run_out)
{
	int fds[200];
	size_t count = 0;

	while ((fds[count] = umad_open_port(NEAR, 1)) >= 0)
		assert_in_range(++count, 1, ARRAY_SIZE(fds) - 1);
	assert_true(count > 0);
	expect_service();
	while (count)
		umad_close_port(fds[--count]);
	expect_service();
	ask_node(peer_open(NEAR, 0), 0, 1);
}

/* gsad is killed in mid-flood, when the ring may be full and nobody rings a doorbell. */
TEST(outlives_gsad)
{
	struct packet packet = vendor_packet(server.lid, ANSWERED_BY_NODE, 0);
	int length = PACKET_SIZE;

	puts("busy");
	fflush(stdout);
	while (!umad_send(client.fd, client.agent, &packet, PACKET_SIZE, 0, 0))
		;
	assert_int_equal(errno, EIO);
	assert_int_equal(umad_recv(server.fd, &packet, &length, -1), -EIO);
}

TEST(send_depth)
{
	struct peer other = peer_open(NEAR, 0);
	const struct packet one_more = vendor_packet(server.lid, UMAD_METHOD_GET, SMALL_DEPTH);

	for (uint32_t tid = 0; tid < SMALL_DEPTH; tid++)
		peer_get(client, server, tid);
	expect_refusal(client, one_more, PACKET_SIZE, ENOMEM);
	ask_node(other, 0, 1);
	expect_response(other, 0);

	peer_answer_next(server);
	expect_response(client, 0);
	peer_send(client, one_more, PATIENCE_MS, 0);
	for (uint32_t tid = 1; tid <= SMALL_DEPTH; tid++) {
		peer_answer_next(server);
		expect_response(client, tid);
	}
}

TEST(recv_depth)
{
	struct peer idle = peer_open(NEAR, 0);

	ask_node(idle, 0, SMALL_DEPTH + 5);
	catch_up(idle);
	expect_service();
	expect_responses(idle, 0, SMALL_DEPTH);
	assert_int_equal(events_now(idle.fd), POLLOUT);
	ask_node(idle, 100, SMALL_DEPTH);
	expect_responses(idle, 100, SMALL_DEPTH);
}

/* The sends whose answers find no room come back as timed out, once there is room. */
TEST(dropped_answers)
{
	const uint32_t count = SMALL_DEPTH + 5;
	struct peer idle = peer_open(NEAR, 0);
	uint64_t returned = 0;

	for (uint32_t tid = 0; tid < count; tid++)
		peer_send(idle, vendor_packet(server.lid, ANSWERED_BY_NODE, tid), 1, 0);
	catch_up(idle);
	/* This one's timeout comes after theirs. */
	peer_send(client, vendor_packet(server.lid, UMAD_METHOD_REPORT, 0), 2, 0);
	assert_int_equal(peer_receive(client).status, ETIMEDOUT);

	for (uint32_t i = 0; i < count; i++) {
		struct packet packet = peer_receive(idle);

		assert_int_equal(packet.status, i < SMALL_DEPTH ? 0 : ETIMEDOUT);
		returned |= BIT(packet_tid(&packet));
	}
	assert_int_equal(returned, BIT(count) - 1);
}

static void ask_for_all_paths(struct peer asker, uint32_t tid, int timeout_ms)
{
	struct packet query = vendor_packet(asker.lid, UMAD_SA_METHOD_GET_TABLE, tid);

	query.mad.mgmt_class = UMAD_CLASS_SUBN_ADM;
	query.mad.class_version = UMAD_SA_CLASS_VERSION;
	query.mad.attr_id = htobe16(UMAD_SA_ATTR_PATH_REC);
	memset(query.vendor.oui, 0, sizeof(query.vendor.oui));
	peer_send(asker, query, timeout_ms, 0);
	catch_up(asker);
}

/* All paths of the subnet are 31 MB, so a descriptor has room for four such tables. */
TEST(dropped_tables)
{
	const struct umad_reg_attr registration = { .mgmt_class = UMAD_CLASS_SUBN_ADM,
						    .mgmt_class_version = UMAD_SA_CLASS_VERSION,
						    .rmpp_version = UMAD_RMPP_VERSION };
	struct peer asker = peer_open_with(NEAR, registration);
	struct peer last = peer_open_with(NEAR, registration);
	struct packet *reply = malloc(sizeof(*reply) + MAD_MAX_LENGTH);
	uint64_t returned = 0;

	for (uint32_t tid = 0; tid < 5; tid++)
		ask_for_all_paths(asker, tid, 2000);
	ask_for_all_paths(last, 0, PATIENCE_MS);
	assert_int_equal(umad_poll(last.fd, -1), 0);
	for (int i = 0; i < 5; i++) {
		int length = MAD_MAX_LENGTH;

		assert_true(umad_recv(asker.fd, reply, &length, PATIENCE_MS) >= 0);
		returned |= BIT(packet_tid(reply));
	}
	assert_int_equal(returned, BIT(5) - 1);
	free(reply);
}

static void reload_with_depth(unsigned int depth)
{
	FILE *out = fopen("gsa.conf", "w");

	assert_non_null(out);
	fprintf(out, "[gsa]\nSendQDepth = %u\nRecvQDepth = %u\n", depth, depth);
	fclose(out);
	assert_int_equal(system("gsactl reload"), 0); /* NOLINT(cert-env33-c) */
}

TEST(reloaded_depths)
{
	struct peer asker = peer_open(NEAR, 0);

	reload_with_depth(100);
	ask_node(asker, 0, 100);
	catch_up(asker);
	expect_responses(asker, 0, 100);
	for (uint32_t tid = 0; tid < 100; tid++)
		peer_send(asker, vendor_packet(server.lid, UMAD_METHOD_REPORT, tid), PATIENCE_MS,
			  0);
	catch_up(asker);
	reload_with_depth(SMALL_DEPTH);
	expect_refusal(asker, vendor_packet(server.lid, UMAD_METHOD_REPORT, 100), PACKET_SIZE,
		       ENOMEM);
}

/* Nothing answers Report, so gsad keeps each for its retries. */
TEST(byte_limit)
{
	struct peer hoarder = peer_open(NEAR, 0);
	struct packet packet;
	uint32_t tid = 0;

	for (int length = MAD_MAX_LENGTH; length > PACKET_SIZE; length /= 2)
		while (!send_whole(hoarder, vendor_packet(server.lid, UMAD_METHOD_REPORT, tid++),
				   length, -1))
			assert_in_range(tid, 1, 100);
	packet = vendor_packet(server.lid, UMAD_METHOD_REPORT, tid);
	while (!umad_send(hoarder.fd, hoarder.agent, &packet, VENDOR_HEADER_SIZE, -1, 0))
		packet.mad.tid = htobe64(++tid);
	assert_int_equal(errno, ENOMEM);

	/* The library does not wait for gsad's verdict on a plain send. */
	peer_send(hoarder, packet, -1, 0);
	packet = peer_receive(hoarder);
	assert_int_equal(packet.status, ETIMEDOUT);
	assert_int_equal(packet_tid(&packet), tid);
	umad_close_port(hoarder.fd);
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, open_peers, close_peers)

int main(int argc, char **argv)
{
	static const struct CMUnitTest scenes[] = {
		SCENE(crowd),
		SCENE(wide_window),
		SCENE(flood),
		SCENE(stopped),
		SCENE(short_sends_need_no_verdict),
		SCENE(killed),
		SCENE(killed_while_sharing),
		SCENE(killed_at_the_doorbell),
		SCENE(killed_while_watching),
		SCENE(half_read),
		SCENE(closed_in_a_child),
		SCENE(forked),
		SCENE(garbage),
		SCENE(descriptors_run_out),
		cmocka_unit_test_setup(outlives_gsad, open_peers),
		SCENE(send_depth),
		SCENE(recv_depth),
		SCENE(dropped_answers),
		SCENE(dropped_tables),
		SCENE(reloaded_depths),
		SCENE(byte_limit),
	};

	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(scenes); i++) {
		const struct CMUnitTest scene[] = { scenes[i] };

		if (!strcmp(scene->name, argv[1]))
			return cmocka_run_group_tests(scene, NULL, NULL);
	}
	fprintf(stderr, "usage: umad_clients SCENE\n");
	return EXIT_FAILURE;
}
