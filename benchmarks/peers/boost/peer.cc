// This program plays the scripts of ../boost.go on a boost::unordered_flat_map. It reads
// requests from its standard input, and answers each on its standard output.

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/version.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

namespace {

// These have the layouts and values of their namesakes in Go.

constexpr uint32_t no_slot = UINT32_MAX;

struct Tag {
	uint32_t tablespace, database, relation, fork, block;

	bool operator==(const Tag& other) const { return std::memcmp(this, &other, sizeof(Tag)) == 0; }
};

enum class Verb : uint8_t { lookup, insert, remove };

template <class Key>
struct Op {
	Key key;
	uint32_t slot;
	Verb verb;
};

// A request with a key_bytes makes a new table, and is followed by the script: its
// preload, and then its ops. One without asks for so many ops to be played.
struct Request {
	uint64_t key_bytes, entries, preload, ops;
};

struct Answer {
	uint64_t nanoseconds, wrong;
};

// Hash is the multiply-fold that the tuned Go peer has. Boost would mix it once more
// if it were not declared to avalanche.
struct Hash {
	using is_avalanching = std::true_type;

	static uint64_t fold(uint64_t a, uint64_t b) {
		__uint128_t product = __uint128_t{a} * b;
		return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
	}

	size_t operator()(uint64_t key) const { return fold(key, 0x9e3779b97f4a7c15); }

	size_t operator()(const Tag& key) const {
		uint64_t file = uint64_t{key.relation} << 32 | key.database, page = uint64_t{key.block} << 32 | key.fork;
		return (*this)(fold(file ^ 0x8bb84b93962eacc9, page ^ 0x4b33a62ed433d4a3) ^ key.tablespace);
	}
};

template <class T>
bool receive(T* items, size_t count) {
	return std::fread(items, sizeof(T), count, stdin) == count;
}

template <class T>
void send(const T& item) {
	if (std::fwrite(&item, sizeof item, 1, stdout) != 1 || std::fflush(stdout) != 0) std::exit(EXIT_FAILURE);
}

struct Player {
	virtual ~Player() = default;

	// advance plays the next n ops, round and round. It returns the bits in which any
	// result was wrong.
	virtual uint32_t advance(size_t n) = 0;
};

template <class Key>
class Table : public Player {
public:
	explicit Table(const Request& request) {
		map.reserve(request.entries);
		read_script(request.preload);
		play(script.data(), script.data() + script.size());
		read_script(request.ops);
		only_lookups = std::all_of(script.begin(), script.end(), [](auto& op) { return op.verb == Verb::lookup; });
	}

	uint32_t advance(size_t n) override {
		uint32_t wrong = 0;
		while (n > 0) {
			size_t stretch = std::min(n, script.size() - cursor);
			const Op<Key>* from = &script[cursor];
			wrong |= only_lookups ? look(from, from + stretch) : play(from, from + stretch);
			cursor = (cursor + stretch) % script.size();
			n -= stretch;
		}
		return wrong;
	}

private:
	void read_script(size_t length) {
		script.resize(length);
		if (!receive(script.data(), length)) std::exit(EXIT_FAILURE);
	}

	uint32_t lookup(const Key& key) const {
		auto entry = map.find(key);
		return entry == map.end() ? no_slot : entry->second;
	}

	// The two loops have the whole table inlined, and make its cheapest calls.

	[[gnu::flatten]] uint32_t look(const Op<Key>* op, const Op<Key>* end) const {
		uint32_t wrong = 0;
		for (; op != end; op++) wrong |= lookup(op->key) ^ op->slot;
		return wrong;
	}

	[[gnu::flatten]] uint32_t play(const Op<Key>* op, const Op<Key>* end) {
		uint32_t wrong = 0;
		for (; op != end; op++) {
			switch (op->verb) {
			case Verb::lookup:
				wrong |= lookup(op->key) ^ op->slot;
				break;
			case Verb::insert:
				wrong |= !map.try_emplace(op->key, op->slot).second;
				break;
			case Verb::remove:
				wrong |= map.erase(op->key) != 1;
				break;
			}
		}
		return wrong;
	}

	boost::unordered_flat_map<Key, uint32_t, Hash> map;
	std::vector<Op<Key>> script;
	size_t cursor = 0;
	bool only_lookups = false;
};

} // namespace

int main() {
	using clock = std::chrono::steady_clock;
	send(uint64_t{BOOST_VERSION});
	std::unique_ptr<Player> table;
	for (Request request; receive(&request, 1);) {
		Answer answer{};
		if (request.key_bytes == sizeof(Tag)) {
			table = std::make_unique<Table<Tag>>(request);
		} else if (request.key_bytes == sizeof(uint64_t)) {
			table = std::make_unique<Table<uint64_t>>(request);
		} else {
			auto start = clock::now();
			answer.wrong = table->advance(request.ops);
			answer.nanoseconds = std::chrono::nanoseconds(clock::now() - start).count();
		}
		send(answer);
	}
}
