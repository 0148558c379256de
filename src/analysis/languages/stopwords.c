/* The same words as Elasticsearch drops; most lists began with the Snowball project. `a|b|c` stands
 * for `ab` and `ac`, and an ending may be empty. */
#include "analysis/languages/stopwords.h"
#include "base/vec.h"

/* clang-format off */
static const char *const lists[][2] = {
    {"_none_",
     ""},
    {"_english_",
     "a an and are as at be but by for if in into is it no not of on or such that "
     "the||ir|n|re|se|y this to was will with"},
    {"_cjk_",
     "a and are as at be but by for if in into is it no not of on or s such t that "
     "the||ir|n|re|se|y this to was will with www"},
    {"_arabic_",
     "من ومن منها منه في وفي فيها فيه و ف ثم او أو ب بها به ا أ اى اي أي أى لا ولا الا ألا "
     "إلا لكن ما وما كما فما عن مع اذا إذا ان أن إن انها أنها إنها انه أنه إنه بان بأن فان "
     "فأن وان وأن وإن التى التي الذى الذي الذين الى الي إلى إلي على عليها عليه اما أما إما "
     "ايضا أيضا كل وكل لم ولم لن ولن هى هي هو وهى وهي وهو فهى فهي فهو انت أنت لك لها له هذه "
     "هذا تلك ذلك هناك كانت كان يكون تكون وكانت وكان غير بعض قد نحو بين بينما منذ ضمن حيث "
     "الان الآن خلال بعد قبل حتى عند عندما لدى جميع"},
    {"_armenian_",
     "այ|դ|լ|ն|ս դու||ք ե|մ|ն|նք|ս|ք է||ի|ին|ինք|իր|իք|ր ըստ թ ի||ն|սկ|ր կամ համար հետ||ո "
     "մենք մեջ մի ն||ա|աև|րա|րանք որ||ը|ոնք|պես ու||մ պիտի վրա և"},
    {"_basque_",
     "al anitz arabera asko baina bat||ean|ek|i|zuei|zuek|zuetan|zuk bera||iek|u|uek bere "
     "berori||ek beste bezala da dago dira ditu du dute edo egin ere eta eurak ez gainera gu "
     "gutxi guzti haie|i|k|tan hainbeste hala han||dik|go har|a|i|k|tan hau||ei|ek|etan "
     "hemen||dik|go hi hon|a|ek|ela|etan|i hor||i|iei|iek|ietan|ko|ra|rek|rela|retan|ri|tik "
     "hura izan ni noiz nola non||dik|go nor||a ze||in|n|nbait|nbat|r|rgatik ziren zituen "
     "zu||ek|en|ten"},
    {"_danish_",
     "ad af alle alt anden at blev bliv|e|er da de||m|n|nne|r|res|t|tte dig din disse dog du "
     "efter eller en end er et for fra ham han||s har havde have hende||s her hos hun hvad "
     "hvis hvor i ikke ind jeg jer jo kunne man mange med meget men mi|g|n|ne|t mod ned "
     "noget nogle nu når og også om op os over på selv si|g|n|ne|t skal skulle som sådan thi "
     "til ud under var vi vil ville vor være||t"},
    {"_dutch_",
     "aan al alles als altijd andere ben bij daar dan dat de der deze die dit doch doen door "
     "dus een eens en er ge geen geweest haar had heb||ben heeft hem het hier hij hoe hun "
     "iemand iets ik in is ja je kan kon kunnen maar me meer men met mij||n moet na naar "
     "niet||s nog nu of om omdat onder ons ook op over reeds te tegen toch toen tot u uit uw "
     "van veel voor want waren was wat werd wezen wie wil worden wordt zal ze zelf zich "
     "zij||n zo zonder zou"},
    {"_finnish_",
     "olla ole||n|t|mme|tte on ovat oli||n|t|mme|tte|vat|si|sit|sin|simme|sitte|sivat ollut "
     "olleet en et ei emme ette eivät minä minu|n|t|a|ssa|sta|un|lla|lta|lle sinä "
     "sinu|n|t|a|ssa|sta|un|lla|lta|lle hän||tä häne|n|t|ssä|stä|en|llä|ltä|lle me "
     "mei|dän|dät|tä|ssä|stä|hin|llä|ltä|lle te tei|dän|dät|tä|ssä|stä|hin|llä|ltä|lle he "
     "hei|dän|dät|tä|ssä|stä|hin|llä|ltä|lle tä|mä|män|tä|ssä|stä|hän|llä|ltä|lle|nä|ksi "
     "tuo||n|ta|ssa|sta|hon|lla|lta|lle|na|ksi se sen si|tä|inä|itä|ihen|llä|ltä|lle|ksi "
     "nämä näi|den|tä|ssä|stä|hin|llä|ltä|lle|nä|ksi nuo "
     "noi|den|ta|ssa|sta|hin|lla|lta|lle|na|ksi ne nii|den|tä|ssä|stä|hin|llä|ltä|lle|nä|ksi "
     "kuka ketä kene|n|t|ssä|stä|en|llä|ltä|lle|nä|ksi ketkä "
     "kei|den|tä|ssä|stä|hin|llä|ltä|lle|nä|ksi mi|kä|nkä|tä|ssä|stä|hin|llä|ltä|lle|ksi|tkä "
     "jo|ka|nka|ta|ssa|sta|hon|lla|lta|lle|na|ksi|tka "
     "joi|den|ta|ssa|sta|hin|lla|lta|lle|na|ksi että ja jos koska kuin mutta niin sekä tai "
     "vaan vai vaikka kanssa mukaan noin poikki yli kun nyt itse"},
    {"_french_",
     "à c d j l m n s t y au||x avec ce||s|ci|la|là|t|tte dans de||s du elle en et eux ici "
     "il||s je la le||s|ur|urs lui ma mais me||s même moi mon ne nos notre nous on ou par "
     "pas pour qu||e|i quel||s|le|les sa sans se||s soi sur ta te||s toi ton tu un||e vos "
     "votre vous étée||s étant suis es êtes sont "
     "ser|ai|as|a|ons|ez|ont|ais|ait|ions|iez|aient ét|ais|ait|ions|iez|aient "
     "fu|s|t|rent|sse|sses|ssions|ssiez|ssent fû|mes|tes so|is|it|yons|yez|ient "
     "ay|ant|ons|ez eu||e|es|s|t|rent|sse|sses|ssions|ssiez|ssent eû|t|mes|tes "
     "ai||e|es|t|ent av|ons|ez|ais|ait|iez|aient ont "
     "aur|ai|ons|ez|ont|ais|ait|ions|iez|aient"},
    {"_german_",
     "aber alle||m|n|r|s als also am an ander||e|em|en|er|es|m|n|r|s auch auf aus bei bin "
     "bis bist da||mit|nn|s|ß|zu|sselbe "
     "de|r|n|s|m|nn|rer|ssen|rselbe|rselben|nselben|sselben|mselben die||selbe|selben "
     "dein||e|em|en|er|es dich dir du dies||e|em|en|er|es doch dort durch "
     "ein||e|em|en|er|es|mal einig||e|em|en|er|es er es etwas euch euer eure||m|n|r|s für "
     "gegen gewesen hab||e|en hat||te|ten hier hin hinter ich ihm ihn||en ihr||e|em|en|er|es "
     "im in indem ins ist jede||m|n|r|s jene||m|n|r|s jetzt kann kein||e|em|en|er|es können "
     "könnte machen man manche||m|n|r|s mein||e|em|en|er|es mich mir mit muss||te nach "
     "nicht||s noch nun nur ob oder ohne sehr sein||e|em|en|er|es selbst sich sie sind so "
     "solche||m|n|r|s soll||te sondern sonst über um und uns||e|em|en|er|es unter viel vom "
     "von vor während war||en|st was weg weil weiter welche||m|n|r|s wenn werde||n wie "
     "wieder will wir||d|st wo wollen wollte würde||n zu||m|r zwar zwischen"},
    {"_hungarian_",
     "a ahogy ahol aki||k akkor alatt által||ában amely||ek|ekben|eket|et|nek ami||t|kor "
     "amolyan amíg át abban ahhoz annak arra arról az||ok|on|t|zal|ért|tán|után|onban bár be "
     "belül benne cikk||ek|eket csak de e eddig egész egy||es|etlen|éb|ik|re ekkor el elég "
     "ellen elő||ször|tt első én éppen ebben ehhez emilyen ennek erre ez||t|ek|en|zel|ért és "
     "fel felé hanem hiszen hogy||an igen így ill||.|etve ilyen||kor ison ismét itt jó jól "
     "jobban kell||ett keresztül keressünk ki kívül között közül legalább lehet||ett legyen "
     "lenne lenni lesz lett maga magát majd már más||ik meg még mellett mert mely||ek mi mit "
     "míg miért milyen mikor minden||t|ki mindig mint||ha mivel most nagy||obb|on ne néha "
     "nekem neki nem néhány nélkül nincs olyan ott össze ő ők őket pedig persze rá s saját "
     "sem semmi sok||at|kal számára szemben szerint szinte talán tehát teljes tovább||á több "
     "úgy ugyanis új||abb|ra után||a utolsó vagy||is|ok vala|ki|mi|mint való van vannak "
     "volt||am|ak|unk vissza vele viszont volna"},
    {"_italian_",
     "a||d|l|llo|i|gli|ll|gl|lla|lle co|n|l|i da||l|llo|i|gli|ll|gl|lla|lle di "
     "de|l|llo|i|gli|ll|gl|lla|lle in ne||l|llo|i|gli|ll|gl|lla|lle "
     "su||l|llo|i|gli|ll|gl|lla|lle per tra contro io tu lui lei noi voi loro mi||o|a|ei|e "
     "tu|o|a|oi|e su|o|a|oi|e nostr|o|a|i|e vostr|o|a|i|e ti ci vi l||o|a|i|e gli il un||o|a "
     "ma ed se perché anche come dov||e che chi cui non più quale quant|o|i|a|e "
     "quell|o|i|a|e quest|o|i|a|e si tutt|o|i c e i o h|o|ai|a|anno abbia||mo|te|no "
     "avr|ò|ai|à|emo|ete|anno|ei|esti|ebbe|emmo|este|ebbero "
     "ave|te|vo|vi|va|vamo|vate|vano|sti|mmo|ste|ssi|sse|ssimo|ssero|ndo ebb|i|e|ero "
     "avut|o|a|i|e sono sei è siete sia||mo|te|no "
     "sar|ò|ai|à|emo|ete|anno|ei|esti|ebbe|emmo|este|ebbero er|o|i|a|avamo|avate|ano "
     "fu||i|mmo|rono fos|ti|te|si|se|simo|sero essendo "
     "fa|i|nno|ccio|ccia|cciamo|cciate|cciano "
     "far|ò|ai|à|emo|ete|anno|ei|esti|ebbe|emmo|este|ebbero "
     "face|vo|vi|va|vamo|vate|vano|sti|mmo|ste|ssi|sse|ssimo|ssero|ndo fec|i|e|ero sto "
     "sta||i|nno|vo|vi|va|vamo|vate|vano|ndo stia||mo|te|no "
     "star|ò|ai|à|emo|ete|anno|ei|esti|ebbe|emmo|este|ebbero "
     "ste|tti|sti|tte|mmo|ste|ttero|ssi|sse|ssimo|ssero"},
    {"_lithuanian_",
     "ant apie ar arba aš be bei bet bus būti būtų buvo dėl gali į iki ir iš ja||i|is|m|me|s "
     "ją jei ji||e|edu|edvi|edviem|edviese|ems|s jį jo||dviem|g|je|mis|ms|s|se jų jųdviejų "
     "ju|du|dvi|dviejų|dviem|dviese|mis|ms|myse|o|odu|odviese|os|ose|s jūs||ų ką kad kai "
     "kaip kas kiek kol kur||ie|is man||e|ęs|imi|o|yje mes metu "
     "mu|du|dvi|dviejų|dviem|dviese|mis|ms|myse|s mūsų nei nes net nors nuo o pat per po "
     "prie prieš sau sav|e|ęs|imi|o|yje su tačiau tada tai taip tas tau tav|e|ęs|imi|yje ten "
     "to todėl tu tuo už visi yra"},
    {"_norwegian_",
     "alle at av bare begge bl|e|ei|i|ir|itt både båe da "
     "de||g|i|im|ira|ires|m|n|nne|r|re|res|t|tte di||n|sse|tt du dykk||ar då eg ein eit||t "
     "eller elles en enn er et ett||er for fordi fra før ha hadde han||s har henn|ar|e|es "
     "her hjå ho hoe honom hoss||en hun hva hvem hver hvilke||n hvis hvor||dan|for i ikke "
     "ikkje ingen ingi inkje inn||i ja jeg kan kom korleis korso kun||ne kva||r|rhelst kven "
     "kvi||for man mange me||d|dan|g|get|llom|n mi||n|ne|tt mot mykje ned "
     "no||e|en|ka|ko|kon|kor|kre nå når og også om opp oss over på samme seg selv "
     "si||a|dan|den|n|ne|tt sjøl skal skulle slik so som||me|t så sånn til um upp ut uten "
     "var||t|te ved vere verte vi vil ville vor|e|s|t vår være vært å"},
    {"_portuguese_",
     "a||s|o|os à||s o||s e ou de do||s da||s em um||a para com como não no||s na||s num||a "
     "nem se sem por pel|o|a|os|as mais mas que quem qual quando muito já também só até "
     "entre depois mesmo eu tu me te nós vos lhe||s você||s el|e|a|es|as del|e|a|es|as "
     "seu||s sua||s meu||s minha||s teu||s tua||s noss|o|a|os|as ess|e|a|es|as est|e|a|es|as "
     "aquel|e|a|es|as isso isto aquilo est|ou|á|amos|ão|eve|ava|ávamos|avam|eja|ejamos|ejam "
     "estiv|e|emos|eram|era|éramos|esse|éssemos|essem|er|ermos|erem hei há havemos hão "
     "haja||mos|m "
     "houv|e|emos|eram|era|éramos|esse|éssemos|essem|er|ermos|erem|erei|erá|eremos|erão|eria|eríamos|eriam "
     "sou somos são era||m éramos fui fo|i|mos|ram|ra|sse|ssem|r|rmos|rem fô|ramos|ssemos "
     "seja||mos|m ser|ei|á|emos|ão|ia|íamos|iam tenh|o|a|amos|am tem||os tém tinha||m "
     "tínhamos teve tiv|e|emos|eram|era|éramos|esse|éssemos|essem|er|ermos|erem "
     "ter|ei|á|emos|ão|ia|íamos|iam"},
    {"_russian_",
     "а без более больше буд|ет|то бы||л|ла|ли|ло|ть в вам вас вдруг ведь во вот впрочем "
     "все||гда|го|х всю вы где говорил да даже два для до другой его ее ей ему если есть еще "
     "ж же жизнь за зачем здесь и из или им иногда их к кажется как||ая|ой когда конечно кто "
     "куда ли лучше между меня мне много может можно мой моя мы на над надо наконец нас "
     "не||го|е|й|льзя|т ни||будь|когда|м|х|чего но ну о об один он||а|и опять от перед по "
     "под после потом||у почти при про раз разве с сам свою себе себя сегодня сейчас "
     "сказа|л|ла|ть со совсем так||ой там тебя тем теперь то||гда|го|же|лько|м|т три тут ты "
     "у уж уже хорошо хоть чего человек чем через что||б|бы чуть эт|и|ого|ой|ом|от|у я"},
    {"_spanish_",
     "a al ante||s con contra de del desde durante e en entre hasta ni no o para pero por "
     "porque sin sobre y ya el la||s lo||s le||s un||a|o|os se sí me mí te ti nos os yo tú "
     "él ell|a|as|os nosotr|os|as vosotr|os|as mi||s tu||s su||s mí|o|a|os|as tuy|o|a|os|as "
     "suy|o|a|os|as nuestr|o|a|os|as vuestr|o|a|os|as es|e|o|a|os|as est|e|o|a|os|as "
     "otr|o|a|os|as alg|o|unos|unas todo||s mucho||s muy más poco tanto nada también que qué "
     "quien||es cual cuando como donde hay "
     "est|oy|ás|á|amos|áis|án|é|és|emos|éis|én|aba|abas|ábamos|abais|aban|ando|ado|ada|ados|adas|ad "
     "estar||é|ás|á|emos|éis|án|ía|ías|íamos|íais|ían "
     "estuv|e|iste|o|imos|isteis|ieron|iera|ieras|iéramos|ierais|ieran|iese|ieses|iésemos|ieseis|iesen "
     "h|e|as|a|emos|an hay|a|as|amos|áis|an "
     "hab|éis|ía|ías|íamos|íais|ían|iendo|ido|ida|idos|idas "
     "habr|é|ás|á|emos|éis|án|ía|ías|íamos|íais|ían "
     "hub|e|iste|o|imos|isteis|ieron|iera|ieras|iéramos|ierais|ieran|iese|ieses|iésemos|ieseis|iesen "
     "so|y|mos|is|n eres es se|a|as|amos|áis|an ser|é|ás|á|emos|éis|án|ía|ías|íamos|íais|ían "
     "era||s|is|n éramos "
     "fu|i|iste|e|imos|isteis|eron|era|eras|éramos|erais|eran|ese|eses|ésemos|eseis|esen "
     "siendo sido tiene||s|n teng|o|a|as|amos|áis|an "
     "ten|emos|éis|ía|ías|íamos|íais|ían|iendo|ido|ida|idos|idas|ed "
     "tendr|é|ás|á|emos|éis|án|ía|ías|íamos|íais|ían "
     "tuv|e|iste|o|imos|isteis|ieron|iera|ieras|iéramos|ierais|ieran|iese|ieses|iésemos|ieseis|iesen"},
    {"_swedish_",
     "alla allt att av blev bli||r|vit de||m|n|nna|ras|ss|ssa|t|tta di|g|n|na|tt du där då "
     "efter ej eller en er||a|t ett från för ha hade han||s har henne||s hon||om hur här i "
     "icke ingen inom inte jag ju kan kunde man med mellan men mi|g|n|na|tt mot mycket ni nu "
     "när någ|on|ot|ra och om oss på samma sedan si|g|n|na|tt själv skulle som så sådan||a|t "
     "till under upp ut utan vad var||a|för|it|je|s|t vem vi vid vilk|a|as|en|et vår||a|t än "
     "är åt över"},
    {"_turkish_",
     "acaba altmış altı ama ancak arada aslında ayrıca bana bazı belki ben||den|i|im beri "
     "beş bile bin bir||çok|i|kaç|kez|şey|şeyi biz||e|den|i|im böyle||ce "
     "bu||na|nda|ndan|nlar|nları|nların|nu|nun|rada çok çünkü da daha dahi de defa değil "
     "diğer diye doksan dokuz dolayı||sıyla dört ed|ecek|en|erek|ilecek|iliyor|ilmesi|iyor "
     "eğer elli en etmesi etti||ği|ğini gibi göre halen hangi hatta hem henüz hep||si "
     "her||hangi|kesin hiç||bir için iki ile ilgili ise işte itibar|en|iyle kadar karşın "
     "katrilyon kendi||lerine|ni|si|sine|sini kez ki kim||den|e|i|se kırk milyar milyon mu "
     "mü mı nasıl ne||den|denle|rde|rede|reye niye niçin o "
     "ol|an|arak|du|duğu|duğunu|duklarını|madı|madığı|mak|ması|mayan|maz|sa|sun|up|ur|ursa|uyor "
     "on||a|dan|lar|lardan|ları|ların|u|un otuz oysa öyle pek rağmen sadece sanki sekiz "
     "seksen sen||den|i|in siz||den|i|in şey||den|i|ler şöyle şu||na|nda|ndan|nları|nu "
     "tarafından trilyon tüm üç üzere var||dı ve veya ya yani "
     "yap|acak|ılan|ılması|ıyor|mak|tı|tığı|tığını|tıkları yedi yerine yetmiş yine yirmi "
     "yoksa yüz zaten"},
};
/* clang-format on */

static const char missing[] =
    "_bengali_ _brazilian_ _bulgarian_ _catalan_ _czech_ _estonian_ _galician_ _greek_ _hindi_ "
    "_indonesian_ _irish_ _latvian_ _persian_ _romanian_ _serbian_ _sorani_ _thai_";

static StrList inflect(Str paradigms, Arena *arena)
{
    VEC(Str) words = {0};
    for (Str paradigm; str_split_next(&paradigms, ' ', &paradigm);) {
        Str stem, ending;
        str_split_next(&paradigm, '|', &stem);
        if (paradigm.len == 0)
            vec_push(arena, &words, stem);
        while (str_split_next(&paradigm, '|', &ending))
            vec_push(arena, &words,
                     arena_format(arena, "%.*s%.*s", STR_ARG(stem), STR_ARG(ending)));
    }
    return (StrList){words.items, words.len};
}

bool stopwords_expand(Str entry, Arena *arena, StrList *words)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (str_is(entry, lists[i][0])) {
            *words = inflect(str_from(lists[i][1]), arena);
            return true;
        }
    }
    *words = (StrList){arena_copy(arena, &entry, sizeof entry), 1};
    for (Str name, rest = str_from(missing); str_split_next(&rest, ' ', &name);)
        if (str_equals(entry, name))
            return false;
    return true;
}
